/* What the preprocessor makes of small sources, and what it refuses. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "daemon/program/preprocess/preprocess.h"
#include "protocol/util/util.h"
#include "tests/testing.h"

#define UNROLL "_Pragma(\"unroll\") "
#define MARK "_Pragma(\"promote_to_registers\") "
#define IN_F(body) "void f() {" body "}"

/* Takes out white space and #line marks. */
static char *squeeze(char *text)
{
    char *to = text;

    for (const char *from = text; *from; from++) {
        if (strncmp(from, "#line", 5) == 0)
            from = strchr(from, '\n');
        if (!isspace((unsigned char)*from))
            *to++ = *from;
    }
    *to = '\0';
    return text;
}

static char *result_of(const char *source)
{
    struct error err;
    char *out = NULL;

    if (preprocess("k.cl", source, strlen(source), "-w -DN=3 -DONE", &out, &err))
        fail_msg("%s\nfrom: %s", err.text, source);
    return out;
}

static void gives(const char *source, const char *expected)
{
    char *got = result_of(source), *wanted = strdup(expected);

    assert_string_equal(squeeze(got), squeeze(wanted));
    free(got);
    free(wanted);
}

static void refuses(const char *source, const char *message)
{
    struct error err;
    char *out = NULL;

    if (!preprocess("k.cl", source, strlen(source), "-DN=3", &out, &err))
        fail_msg("accepted: %s\nas: %s", source, out);
    assert_contains(err.text, message);
}

static void conditions_are_arithmetic(void **state)
{
    static const char *const truths[] = {
        "16 > 8",
        "N - 5 < 0 && 10 - 3 - 2 == 5",
        "2 + 3 * 4 == 14 && (2 + 3) * 4 == 20",
        "-7 / 2 == -3 && -7 % 2 == -1",
        "-1 > 0u && (1 ? -1 : 0u) > 0",
        "1 << 40 == 0x10000000000 && -8 >> 1 == -4 && 010 == 8",
        "(6 & 3) == 2 && (6 | 3) == 7 && (6 ^ 3) == 5 && ~0 == -1",
        "(1 < 2) << 40 > 0 && 0xffffffffffffffff > 0",
        "ONE && defined N && defined(PREPROCESSED) && !defined(M)",
        "!(defined M && M > 1) && (1 || 1 / 0) && (0 ? 1 / 0 : 1)",
        "!(0 && defined(__clang__)) && defined(__OPENCL_VERSION__)",
    };
    char source[256];

    (void)state;
    for (size_t i = 0; i < COUNT(truths); i++) {
        snprintf(source, sizeof source, "#if !(%s)\nint no;\n#elif %s\nint yes;\n#else\nno\n#endif",
                 truths[i], truths[i]);
        gives(source, "int yes;");
    }
    gives("#if 0\n#if what's this\n#else\n#error no\n#endif\n#endif\nint a;", "int a;");
    gives("#undef N\n#ifndef N\n#define N 4\n#endif\nint a[N];", "int a[4];");
}

static void macros_expand_as_in_c(void **state)
{
    char *out = result_of("#define M -1\n#define E\nint a = -M, b = +E+1;");

    (void)state;
    assert_contains(out, "- -1");
    assert_contains(out, "+ +1");
    free(out);
    gives("#define J_(a, b) a##b\n#define J(a, b) J_(a, b)\nJ(float, N) J_(x, N), J(, y), J(z, );",
          "float3 xN, y, z;");
    gives("#define S(x) #x\nchar *s = S(N \"a\\n\") \"N /* N */\";",
          "char *s = \"N \\\"a\\\\n\\\"\" \"N /* N */\";");
    gives("#define a a + b\n#define b a\nint x = a, y = b;", "int x = a + a, y = a + b;");
    gives("#define f(a) a * g\n#define g(a) f(a)\nint x = f(2)(9), f;", "int x = 2 * 9 * g, f;");
    gives("#define F(a, b) b\nint NN = F((1, 2),\n F(0, N)); // N", "int NN = 3;");
    gives("\xef\xbb\xbf#define A \\\r\n 1 /* two\r\nlines */ + 2\r\nint a = A;\r\n",
          "int a = 1 + 2;");
}

static void marked_loops_unroll(void **state)
{
    (void)state;
    gives(IN_F(UNROLL "for (int i = N - 1; i >= 1; i--) g(i);"),
          IN_F("{ { const int i = 2; g(i); } { const int i = 1; g(i); } }"));
    gives(
        IN_F(UNROLL "for(uint i=1;i<N;i*=2)" UNROLL "for(long j=1;j<i;++j) g(j);"),
        IN_F("{ { const uint i = 1; {} } { const uint i = 2; { { const long j = 1; g(j); } } } }"));
    gives(IN_F("if (a)" UNROLL "for (int i = 0; i < 0; i++) if (b) g(); else h(); else k();"),
          IN_F("if (a) {} else k();"));
    gives(IN_F(UNROLL "for (int i = -1; i < 1u; i++) g();"), IN_F("{}"));
    gives(IN_F(UNROLL "for (int i = 0; i < 1; i++) { if (a) break; switch (b) { case 1: break; "
                      "default: continue; } while (c) continue; }"),
          IN_F("{ { const int i = 0; { if (a) goto past__0; switch (b) { case 1: break; default: "
               "goto past__1; } while (c) continue; } past__1:; } past__0:; }"));
    gives(IN_F("\n#pragma unroll N - 1\nfor (; k < n; k++) if (g(k)) continue;"),
          IN_F("for (; k < n; k++) { if (g(k)) goto past__0; past__0:; k++; if (!(k < n)) break;"
               "if (g(k)) goto past__1; past__1:; }"));
    gives(IN_F("\n#pragma nounroll\nfor (;;) break;"), IN_F("#pragma nounroll for (;;) break;"));
}

static void marked_arrays_become_scalars(void **state)
{
    (void)state;
    gives(IN_F(MARK "float a[2][2] = { 0 }; const int j = N % 2; a[j][j - 1] = s.a[7];"),
          IN_F("float a__0_0 = 0, a__0_1 = 0, a__1_0 = 0, a__1_1 = 0; const int j = 3 % 2;"
               "a__1_0 = s.a[7];"));
    gives("enum { A, B }; typedef float2 t;" IN_F(MARK "t a[(int)sizeof(t) / 4]; a[B].x = 1;"),
          "enum { A, B }; typedef float2 t;" IN_F("t a__0, a__1; a__1.x = 1;"));
    gives(IN_F(MARK "int a[1]; { int a[2]; a[n] = 0; } a[0]++;"),
          IN_F("int a__0; { int a[2]; a[n] = 0; } a__0++;"));
    gives("void g(int n," MARK
          "int p[2]) { p[1] = n; g(p[0], p); }" IN_F(MARK "int a[2]; g(1, a);"),
          "void g(int n, int *p__0, int *p__1) { (*p__1) = n; g((*p__0), p__0, p__1); }" IN_F(
              "int a__0, a__1; g(1, &a__0, &a__1);"));
}

static void what_could_change_meaning_is_refused(void **state)
{
    static const char *const cases[][2] = {
        { "\n#if M > 1\n#endif", "k.cl:2: in a condition: M is not defined" },
        { "#ifdef cl_khr_fp16\n#endif", "k.cl:1: in a condition: cl_khr_fp16 is not defined, or" },
        { "#if __OPENCL_VERSION__ > 110\n#endif", "only by the compiler" },
        { "#if 1 / (N - 3)\n#endif", "/ divides by zero" },
        { "#if 9223372036854775807 + 1\n#endif", "+ overflows" },
        { "#if 1.5\n#endif", "1.5 is not an integer" },
        { "#if 1 +\n#endif", "incomplete" },
        { "\n\n#if 1\n", "k.cl:3: this conditional has no #endif" },
        { "#if 1\n#else\n#elif 1\n#endif", "k.cl:3: #elif comes after #else" },
        { "#endif", "#endif has no #if" },
        { "#line 70 \"a/b.cl\"\n/*\n*/\\\n\n#error N is odd", "a/b.cl:73: #error N is odd" },
        { "#include <a.h>", "#include <a.h> is not supported" },
        { "#define N 4", "N is already defined" },
        { "#define F(...) 1", "variadic" },
        { "#define F(a) a\nF(1, 2)", "k.cl:2: F takes 1 argument, not 2" },
        { "#define F(a) a\nF(1", "not closed" },
        { "#define F(a) a ## +\nF(x)", "do not paste" },
        { "int a; /* b", "comment is not closed" },
        { "int a<:2:>;", "not supported" },
        { "int a__0;", "could clash" },
        { "void f() {\n(]; }", "k.cl:2: this ( is not closed" },
        { IN_F(UNROLL "while (a) g();"), "only a `for` loop" },
        { IN_F("\n" UNROLL "for (int i = 0; i < n; i++) g();"), "k.cl:2: in the head of a marked" },
        { IN_F("int n = 2;" UNROLL "for (int i = 0; i < n; i++) g();"), "n is not a constant" },
        { IN_F(UNROLL "for (i = 0; i < 2; i++) g();"), "must declare" },
        { IN_F(UNROLL "for (int i = 0; i < 2; i++, p++) g();"), "must step its counter" },
        { IN_F(UNROLL "for (int i = 0; i < 2; i++) i += 1;"), "may change in its body" },
        { IN_F(UNROLL "for (int i = 0; i < 2; i++) g(&i);"), "may change in its body" },
        { IN_F(UNROLL "for (int i = 1; i > 0; i *= 2) g();"), "*= overflows" },
        { IN_F(UNROLL "for (int i = 0; i < 2; i++) { x: g(); }"), "cannot hold a label" },
        { IN_F(MARK "int a[2]; a[n] = 0;"), "n is not a constant" },
        { IN_F(MARK "int a[2]; a[2] = 0;"), "the index 2 is outside" },
        { IN_F(MARK "int a[2]; g(a);"), "needs every index" },
        { IN_F(MARK "int a[2]; g(sizeof a);"), "needs every index" },
        { IN_F(MARK "int a[2]; g((int2 *)&(a[0]));"), "has no address" },
        { IN_F(MARK "int a[2] = { 1, 2 };"), "only be initialised" },
        { IN_F(MARK "int *a[2];"), "only arrays" },
        { IN_F(MARK "int a[2]; const int i = 0; { uint *p, i = n; a[i] = 0; }"),
          "i is not a const" },
        { IN_F(MARK "int a[2]; const int i = 0; { what i = n; a[i] = 0; }"), "not known as one" },
        { "void g(" MARK "int p[2]);" IN_F(MARK "int a[3]; g(a);"), "of the same sizes" },
        { "kernel void g(" MARK "int p[2]);", "cannot be marked" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++)
        refuses(cases[i][0], cases[i][1]);
}

static void runaway_sources_meet_a_limit(void **state)
{
    char deep[1000] = "#if ";

    (void)state;
    memset(deep + 4, '(', sizeof deep - 5);
    refuses(deep, "nested more than");
    refuses(IN_F(UNROLL "for (int i = 0; i < 1; i += 0) g();"), "at most 4096 times");
    refuses("#define U " UNROLL "for (int i = 0; i < 999; i++)\n" IN_F("U U U g();"), "more than");
    refuses("#define T(x) x x x x x x x x\nT(T(T(T(T(T(T(T(T(T(;))))))))))", "more than");
}

static void lines_keep_their_numbers(void **state)
{
    char *out = result_of("#line 40 \"x.cl\"\nvoid f() {\n#pragma unroll\n"
                          "for (int i = 0; i < 2; i++)\ng(i);\n}");

    (void)state;
    assert_contains(out, "#line 40 \"x.cl\"\nvoid f()");
    assert_contains(out, "#line 42\n    { const int i = 1;\n      g(i);");
    free(out);
}

static void every_prefix_ends_cleanly(void **state)
{
    static const char source[] =
        "#define U(i) " UNROLL "for (int i = 0; i < N; i++)\n#if defined(N) && N > 1\n"
        "enum e { A = 1 }; void g(" MARK "int p[N]) { U(i) if (p[i]) break; }\n#endif\n"
        "void f() {" MARK "int a[N] = { 0 }; do g(a); while (a[A] != '\\''); }";

    (void)state;
    free(result_of(source));
    for (size_t size = 0; size < sizeof source; size++) {
        struct error err;
        char *out = NULL;

        if (preprocess("k.cl", source, size, "-DN=3", &out, &err))
            assert_contains(err.text, "k.cl:");
        free(out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conditions_are_arithmetic),
        cmocka_unit_test(macros_expand_as_in_c),
        cmocka_unit_test(marked_loops_unroll),
        cmocka_unit_test(marked_arrays_become_scalars),
        cmocka_unit_test(what_could_change_meaning_is_refused),
        cmocka_unit_test(runaway_sources_meet_a_limit),
        cmocka_unit_test(lines_keep_their_numbers),
        cmocka_unit_test(every_prefix_ends_cleanly),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
