/* What each name means at some point of a program, as far as the preprocessor needs to know. */
#ifndef DAEMON_PROGRAM_PREPROCESS_SCOPE_H
#define DAEMON_PROGRAM_PREPROCESS_SCOPE_H

#include "daemon/program/preprocess/pass.h"

enum { MAX_RANK = 4, MAX_SYMBOLS = 4096 };

struct type {
    int size;        /* in bytes; 0 if it is not known */
    bool is_integer; /* int, uint, long or ulong: narrower ones are not computed with */
    bool is_unsigned;
};

struct integer {
    int64_t value; /* of a ulong, its bits */
    struct type type;
};

/* Of a marked array; all zeros for anything else. */
struct extents {
    int rank, along[MAX_RANK];
};

struct symbol {
    const struct token *name;
    enum { MEANS_OTHER, MEANS_CONSTANT, MEANS_COUNTER, MEANS_TYPE, MEANS_ARRAY } meaning;
    struct integer constant; /* of a constant or a counter; of a type, only `type` */
    struct extents extents;
    bool is_parameter;
    const struct extents *parameters; /* of a function that takes a marked array; else NULL */
    int parameter_count;
};

/* To leave a block, put `count` back. */
struct scope {
    struct pass *pass;
    int count;
    struct symbol symbols[MAX_SYMBOLS];
};

/* The new symbol means MEANS_OTHER. It hides any earlier one of its name. */
struct symbol *scope_declare(struct scope *scope, const struct token *name);

/* NULL if the source has not declared it. */
struct symbol *scope_find(struct scope *scope, const struct token *name);

/* What comes before a declaration's declarators, or is a type's name. */
struct specifiers {
    const struct token *end; /* the first token itself, if there are none */
    struct type type;
    bool is_const, is_static, is_typedef, is_kernel;
};

struct specifiers scope_read_specifiers(struct scope *scope, const struct token *first);

/* Past "struct", "union" or "enum" and any tag. */
const struct token *after_tag(const struct token *keyword);

/* Past any qualifiers and attributes. */
const struct token *skip_qualifiers(const struct token *token);

#endif
