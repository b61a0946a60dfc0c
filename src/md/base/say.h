/* Remarks in the log. */
#ifndef MD_SAY_H
#define MD_SAY_H

/* Prints "Info: " and a line on rank 0, and nothing elsewhere. */
__attribute__((format(printf, 1, 2))) void say_info(const char *format, ...);

/* The same with "Warning: ". */
__attribute__((format(printf, 1, 2))) void say_warning(const char *format, ...);

/* The same with any label. */
__attribute__((format(printf, 2, 3))) void say_line(const char *label, const char *format, ...);

#endif
