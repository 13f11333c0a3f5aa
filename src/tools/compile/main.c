/* The program behind `quince compile`, apart from `quince` because it links Mesa's compiler. */
#include "tools/compile/tool.h"

#define LARGEST_SOURCE_B (1 << 20)

static bool compile_file(FILE *out, const struct qn_compile_options *options, unsigned number)
{
    const char *path = options->paths[number];
    struct qn_input input = {0};
    struct qn_compiled_file file = {0};
    gl_shader_stage stage;
    bool ok = qn_input_read(&input, path, LARGEST_SOURCE_B) &&
              qn_compile_find_stage(options, path, &stage) && qn_input_as_text(&input);

    file.name = input.name;
    ok = ok && qn_compile_check_limits(input.name, input.data) &&
         qn_compile_source(&file, options, stage, input.data) &&
         qn_compile_report(out, &file, options, number == 0);
    qn_shader_destroy(file.shader);
    ralloc_free(file.glsl);
    free(input.data);
    return ok;
}

int main(int argc, char **argv)
{
    struct qn_compile_options options;
    char *text = NULL;
    size_t size_B = 0;
    bool ok = true;

    if (!qn_compile_parse_options(&options, argc, argv))
        return QN_EXIT_USAGE;

    /* Nothing is written unless every file compiles, but every file's errors are shown. */
    FILE *out = open_memstream(&text, &size_B);

    if (!out)
        return qn_cli_error("out of memory");
    for (unsigned i = 0; i < options.path_count; i++)
        ok &= compile_file(out, &options, i);
    ok = fclose(out) == 0 && ok && qn_output_write(options.output_path, text, size_B);
    free(text);
    return ok ? QN_EXIT_OK : QN_EXIT_USAGE;
}
