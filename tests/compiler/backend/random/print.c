/* Writes a random program as GLSL. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tree.h"

#define HEADER "#version 300 es\nprecision highp float;\nprecision highp int;\n"

static const char *const operation_texts[] = {
#define TEXT(name, type, operands, glsl, c) glsl,
    OPERATIONS(TEXT)
#undef TEXT
};

/* As for operations; @1 and @2 are lists of statements, and $N and $M the next two numbers. */
static const char *const statement_texts[] = {
    [ASSIGN] = "v$n = $0;\n",
    [ROTATE] = "{ uint first = v$n; v$n = v$N; v$N = v$M; v$M = first; }\n",
    [STORE] = "a$n[$0 % uint(a$n.length())] = $1;\n",
    [BRANCH] = "if ($0) {\n@1} else {\n@2}\n",
    [COUNT_LOOP] = "for (uint i$n = 0u, n$n = $0 % PASSES; i$n < n$n; i$n++) {\n@1}\n",
    [TEST_LOOP] = "{\nuint i$n = 0u;\ndo {\ni$n++;\n@1} while (i$n < PASSES && $0);\n}\n",
    [SWITCH] = "switch ($0 % CASES) {\n@1}\n",
    [CASE] = "case $nu: {\n@1}\n",
    [BREAK] = "break;\n",
    [CONTINUE] = "continue;\n",
    [RETURN] = "return uvec4($0, v0, v1, v2);\n",
};

static void print_statements(FILE *out, const struct node *node);

static void print_node(FILE *out, const char *text, const struct node *node)
{
    static const char numbers[] = "nNM";

    for (; *text; text++) {
        if (*text != '$' && *text != '@') {
            fputc(*text, out);
        } else if (strchr(numbers, *++text)) {
            fprintf(out, "%u", node->number + (unsigned)(strchr(numbers, *text) - numbers));
        } else {
            const struct node *child = node->child[*text - '0'];

            if (text[-1] == '@')
                print_statements(out, child);
            else
                print_node(out, operation_texts[child->kind], child);
        }
    }
}

static void print_statements(FILE *out, const struct node *node)
{
    for (; node; node = node->next)
        print_node(out, statement_texts[node->kind], node);
}

static void print_function(FILE *out, const struct tree *tree)
{
    fprintf(out,
            "const uint SIDE = %uu, PASSES = %uu, CASES = %uu;\n"
            "uniform uvec4 table[%u];\n"
            "uniform highp usampler2D texels;\n"
            "uvec4 fetch(uint i) { return texelFetch(texels, ivec2(i %% SIDE, i / SIDE %% SIDE), "
            "0); }\n"
            "uvec4 run(uint lane) {\n"
            "uvec4 own = fetch(lane), hash = uvec4(0u);\n",
            RANDOM_SIDE, MAX_PASSES, SWITCH_CASES, RANDOM_TABLE_ROWS);
    /* Each comes from the one before, so that it cannot be put off until its use. */
    fputs("uint v0 = own.x;\n", out);
    for (unsigned i = 1; i < tree->variable_count; i++)
        fprintf(out, "uint v%u = (v%u >> 3) ^ own[%u];\n", i, i - 1, i % 4);
    for (unsigned i = 0; i < ARRAY_COUNT; i++) {
        fprintf(out,
                "uint a%u[%u];\nfor (int i = 0; i < a%u.length(); i++) a%u[i] = lane + uint(i);\n",
                i, tree->array_lengths[i], i, i);
    }
    print_statements(out, tree->body);
    for (unsigned i = tree->variable_count; i-- > 0;)
        fprintf(out, "hash[%u] = hash[%u] * %uu + v%u;\n", i % 4, i % 4, HASH_FACTOR, i);
    for (unsigned i = 0; i < ARRAY_COUNT; i++)
        fprintf(out, "hash[%u] ^= a%u[lane %% uint(a%u.length())];\n", i, i, i);
    fputs("return hash;\n}\n", out);
}

static char *print_source(const struct tree *function, const char *main)
{
    char *text = NULL;
    size_t size_B;
    FILE *out = open_memstream(&text, &size_B);

    if (!out)
        abort();
    fputs(HEADER, out);
    if (function)
        print_function(out, function);
    fputs(main, out);
    fclose(out);
    return text;
}

void print_program(struct random_program *program)
{
    if (program->in_vertex_stage) {
        program->vertex_source = print_source(
            program->tree, "flat out uvec4 value;\n"
                           "void main() {\n"
                           "uint lane = uint(gl_VertexID);\n"
                           "vec2 centre = vec2(lane % SIDE, lane / SIDE) + 0.5;\n"
                           "gl_Position = vec4(centre * 2.0 / float(SIDE) - 1.0, 0.0, 1.0);\n"
                           "gl_PointSize = 1.0;\n"
                           "value = run(lane);\n"
                           "}\n");
        program->fragment_source = print_source(
            NULL, "flat in uvec4 value;\nout uvec4 result;\nvoid main() { result = value; }\n");
    } else {
        program->vertex_source =
            print_source(NULL, "in vec4 position;\nvoid main() { gl_Position = position; }\n");
        program->fragment_source = print_source(
            program->tree,
            "out uvec4 result;\n"
            "void main() { result = run(uint(gl_FragCoord.y) * SIDE + uint(gl_FragCoord.x)); }\n");
    }
}
