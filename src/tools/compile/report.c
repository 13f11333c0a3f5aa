/* Writes a compiled shader as assembly, bytes, statistics or JSON. */
#include "hw/platform.h"
#include "isa/text.h"
#include "tools/compile/tool.h"

#define HEX_BYTES_PER_LINE 16

struct statistic {
    const char *name;
    unsigned value;
};

struct statistics {
    struct statistic all[8];
};

static struct statistics list_statistics(const struct qn_shader_info *info)
{
    const struct qn_shader_statistics *counts = &info->statistics;

    return (struct statistics){{
        {"bytes", info->body_size_B},
        {"instructions", counts->instructions},
        {"registers", counts->registers},
        {"spills", counts->spills},
        {"fills", counts->fills},
        {"preamble_bytes", info->preamble_size_B},
        {"table_bytes", info->table_size_B},
        {"preamble_instructions", counts->preamble_instructions},
    }};
}

static size_t code_size_B(const struct qn_shader *shader)
{
    return (size_t)shader->info.body_size_B + shader->info.preamble_size_B;
}

/* A file's name may hold any bytes, but it goes into a comment or a row of one line. */
static const char *printable_name(const struct qn_compiled_file *file)
{
    json_t *text = qn_json_text(file->name);
    char *name = ralloc_strdup(file->glsl, json_string_value(text));

    json_decref(text);
    for (char *c = name; *c; c++) {
        if ((unsigned char)*c < ' ')
            *c = '?';
    }
    return name;
}

static void write_assembly(FILE *out, const struct qn_compiled_file *file)
{
    const struct qn_shader_info *info = &file->shader->info;

    fprintf(out, "// %s: %s shader, %u bytes, %u instructions, %u registers, %u spills\n",
            printable_name(file), qn_compile_stage_name(info->stage), info->body_size_B,
            info->statistics.instructions, info->statistics.registers, info->statistics.spills);
    qn_disassemble(out, file->shader->code, info->body_size_B, 0);

    /* A preamble has no branches, so its labels cannot clash with the body's. */
    if (info->preamble_size_B) {
        fputs("\n// The preamble, which runs first and fills the uniform registers\n", out);
        qn_disassemble(out, file->shader->code + info->body_size_B, info->preamble_size_B, 0);
    }
}

static void write_hex(FILE *out, const struct qn_shader *shader)
{
    size_t size_B = code_size_B(shader);

    for (size_t i = 1; i <= size_B; i++)
        fprintf(out, "%02x%c", shader->code[i - 1],
                i % HEX_BYTES_PER_LINE && i < size_B ? ' ' : '\n');
}

static void write_statistics(FILE *out, const struct qn_compiled_file *file, bool with_heading)
{
    struct statistics statistics = list_statistics(&file->shader->info);

    for (unsigned i = 0; with_heading && i < ARRAY_SIZE(statistics.all); i++)
        fprintf(out, "%s  ", statistics.all[i].name);
    if (with_heading)
        fputs("stage     file\n", out);
    for (unsigned i = 0; i < ARRAY_SIZE(statistics.all); i++)
        fprintf(out, "%*u  ", (int)strlen(statistics.all[i].name), statistics.all[i].value);
    fprintf(out, "%-8s  %s\n", qn_compile_stage_name(file->shader->info.stage),
            printable_name(file));
}

static json_t *hex_json(void *owner, const uint8_t *bytes, size_t size_B)
{
    char *text = rzalloc_size(owner, 2 * size_B + 1);

    for (size_t i = 0; i < size_B; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return json_string(text);
}

static json_t *assembly_json(const struct qn_compiled_file *file)
{
    char *text = NULL;
    size_t size_B;
    FILE *out = open_memstream(&text, &size_B);

    if (out) {
        write_assembly(out, file);
        fclose(out);
    }

    json_t *string = json_string(text);

    free(text);
    return string;
}

static json_t *shader_json(const struct qn_compiled_file *file)
{
    const struct qn_shader_info *info = &file->shader->info;
    struct statistics statistics = list_statistics(info);
    json_t *counts = json_object();

    for (unsigned i = 0; i < ARRAY_SIZE(statistics.all); i++)
        json_object_set_new(counts, statistics.all[i].name, json_integer(statistics.all[i].value));
    return json_pack(
        "{ss ss so so so* si si so}", "name", printable_name(file), "stage",
        qn_compile_stage_name(info->stage), "statistics", counts, "code",
        hex_json(file->glsl, file->shader->code, info->body_size_B), "preamble",
        info->preamble_size_B
            ? hex_json(file->glsl, file->shader->code + info->body_size_B, info->preamble_size_B)
            : NULL,
        "frame_bytes", info->frame_size_B, "publication_words", info->publication_count, "listing",
        assembly_json(file));
}

static bool write_json(FILE *out, const struct qn_compiled_file *file,
                       const struct qn_compile_options *options)
{
    json_t *report = shader_json(file);
    bool ok = true;

    if (options->timed) {
        json_object_set_new(report, "milliseconds",
                            json_pack("{sf sf}", "glsl", file->glsl_ms, "quince", file->quince_ms));
    }
    if (file->roots.layout.count && file->shader->info.table_root < QN_HW_MAX_ROOTS) {
        ok = qn_case_add_fields(report, file, options);
    } else if (options->assignment_count) {
        qn_cli_error("%s: --set needs a compute shader that `quince exec` can run", file->name);
        ok = false;
    }
    json_dumpf(report, out, JSON_COMPACT);
    fputc('\n', out);
    json_decref(report);
    return ok;
}

bool qn_compile_report(FILE *out, const struct qn_compiled_file *file,
                       const struct qn_compile_options *options, bool is_first)
{
    switch (options->output) {
    case QN_OUTPUT_ASSEMBLY:
        fputs(is_first ? "" : "\n", out);
        write_assembly(out, file);
        return true;
    case QN_OUTPUT_HEX:
        write_hex(out, file->shader);
        return true;
    case QN_OUTPUT_BINARY:
        fwrite(file->shader->code, 1, code_size_B(file->shader), out);
        return true;
    case QN_OUTPUT_STATISTICS:
        write_statistics(out, file, is_first);
        return true;
    default:
        return write_json(out, file, options);
    }
}
