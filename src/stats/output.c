#include "stats/output.h"

#include "util/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

static void complain(const struct output *output)
{
    log_message("cannot write %s=%s: %s.", output->variable, output->path, strerror(errno));
}

static ssize_t pass_to_stderr(void *cookie, const char *text, size_t size)
{
    (void)cookie;
    fwrite(text, 1, size, stderr);
    return (ssize_t)size;
}

/* A launcher may mix the pieces of a line with other output, and stderr's own buffering is for the
 * program to choose. */
static FILE *open_stderr_by_lines(void)
{
    FILE *file = fopencookie(NULL, "w", (cookie_io_functions_t){.write = pass_to_stderr});
    if (file)
        setvbuf(file, NULL, _IOLBF, 0);
    return file;
}

struct output output_open(const char *variable, const char *path)
{
    struct output output = {variable, path, NULL};
    if (path)
        output.file = strcmp(path, "-") == 0 ? open_stderr_by_lines() : fopen(path, "we");
    if (path && !output.file)
        complain(&output);
    return output;
}

void output_close(struct output *output)
{
    if (!output->file)
        return;
    bool failed = ferror(output->file);
    if (fclose(output->file) != 0 || failed)
        complain(output);
    output->file = NULL;
}

char *json_decimal(char *end, int64_t value, int places)
{
    int64_t unit = 1;
    for (int i = 0; i < places; i++)
        unit *= 10;
    return end + sprintf(end, "%s%jd.%0*jd", value < 0 ? "-" : "", imaxabs(value / unit), places,
                         imaxabs(value % unit));
}

char *json_integer(char *end, int64_t value)
{
    return end + sprintf(end, "%" PRId64, value);
}

/* Returns the length of the well-formed sequence at `text`, or 0 (RFC 3629, section 4). */
static int sequence_length(const unsigned char *text)
{
    unsigned lead = text[0];
    if (lead < 0xc2 || lead > 0xf4)
        return lead < 0x80;
    unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    int length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    for (int i = 1; i < length; i++, least = 0x80, most = 0xbf)
        if (text[i] < least || text[i] > most)
            return 0;
    return length;
}

char *json_string(char *end, const char *text)
{
    *end++ = '"';
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int length = sequence_length(at);
        if (length == 0 || *at < ' ' || *at == '"' || *at == '\\') {
            end += sprintf(end, "\\u%04x", length ? *at : 0xfffdU);
            at++;
        } else {
            while (length-- > 0)
                *end++ = (char)*at++;
        }
    }
    *end++ = '"';
    return end;
}
