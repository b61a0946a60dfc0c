/* GCC's AddressSanitizer ends a program into which any library is preloaded, for fear that it
 * replaces malloc. We do not. A program's own definition of this hook comes before ours. */
/* NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*) */
__attribute__((weak, no_sanitize("address", "undefined"))) const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
