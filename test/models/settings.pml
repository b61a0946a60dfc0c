/* A model takes its bounds, and the fault to plant, from the environment. One verifier then serves
 * every case, which matters because compiling it takes longer than most searches. */
c_decl {
    static int setting(const char *name) { return getenv(name) ? atoi(getenv(name)) : 0; }
}

/* For a hidden variable, which is no part of the state. */
#define READ(name) c_code { name = setting(#name); }

#define BIT(number) (1 << (number))

/* An assertion that the verifier reports by name. */
hidden byte exclusion, order, sharing, trust;
#define REQUIRE(name, condition) name = (condition); assert(name)
