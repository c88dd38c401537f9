/* Macros, expanded as C99 prescribes. As in OpenCL C 1.2, none is variadic. */
#ifndef DAEMON_PROGRAM_PREPROCESS_MACROS_H
#define DAEMON_PROGRAM_PREPROCESS_MACROS_H

#include "daemon/program/preprocess/pass.h"

struct macros {
    struct pass *pass;
    struct macro *first;
};

/* From the tokens after "#define", which a TOKEN_END closes. */
void macro_define(struct macros *macros, const struct token *name);

void macro_undefine(struct macros *macros, const struct token *name);
bool macro_is_defined(struct macros *macros, const struct token *name);

/* Adds what the tokens expand to. Each new token takes the place of the macro's use. */
void macros_expand(struct macros *macros, const struct token *tokens, int count,
                   struct tokens *out);

/* The tokens as a string literal. */
struct token stringize(struct pass *pass, const struct token *where, const struct token *tokens,
                       int count);

#endif
