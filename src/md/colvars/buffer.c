#include "md/colvars/buffer.h"

#include "md/base/memory.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_print(struct buffer *buffer, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = vsnprintf(NULL, 0, format, arguments) + 1;
    buffer->string = reserve(buffer->string, &buffer->capacity, buffer->length + size, 1);
    buffer->length += vsnprintf(buffer->string + buffer->length, size, format, again);
    va_end(again);
    va_end(arguments);
}
