/* quince probe: flips each bit of an instruction or a record, and tabulates the effects. */
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tools/cli/driver.h"
#include "tools/cli/probe_targets.h"
#include "tools/cli/progress.h"
#include "tools/cli/trace_tool.h"
#include "tools/trace/bit_meaning.h"
#include "tools/trace/decode.h"
#include "tools/trace/probe.h"

#define LONGEST_TARGET_B QN_MAX(QN_MAX_INSTR_B, QN_HW_MAX_RECORD_B)

extern const struct qn_cli_command qn_cmd_probe;

struct probe_request {
    const char *device, *what;
    uint64_t submission; /* UINT64_MAX for the last */
    struct qn_cli_range bits;
    bool as_json;
};

struct bit_row {
    unsigned bit;
    struct qn_bit_meaning meaning;
    struct qn_bit_effect seen;
};
struct rows QN_LIST_OF(struct bit_row);

/* ---- The table ---- */

static void print_row(const struct bit_row *row, int field_width)
{
    const struct qn_bit_effect *seen = &row->seen;
    const struct qn_changed_word *word = seen->first_words;
    printf("%3u  %-*s  %s", row->bit, field_width, *row->meaning.field ? row->meaning.field : "?",
           qn_effect_name(seen->effect));
    if (seen->effect == QN_EFFECT_CHANGED)
        printf("  %" PRIu64 " word%s, at %#" PRIx64 ": %#x -> %#x", seen->changed_words,
               qn_plural(seen->changed_words), word->address, word->before, word->after);
    if (seen->report)
        printf("  (%.*s)", (int)strcspn(seen->report, ":"), seen->report);
    putchar('\n');
}

static void print_bits_with(const struct rows *rows, enum qn_effect effect)
{
    bool any = false;
    QN_EACH(row, rows) {
        const struct bit_row *first = row;
        if (row->seen.effect != effect)
            continue;
        while (row + 1 < rows->items + rows->count && row[1].seen.effect == effect)
            row++;
        if (!any)
            printf("%-7s  ", qn_effect_name(effect));
        printf(row == first ? "%s%u" : "%s%u-%u", any ? "," : "", first->bit, row->bit);
        any = true;
    }
    if (any)
        putchar('\n');
}

static void print_table(const struct qn_probe_target *target, const char *device,
                        const struct rows *rows)
{
    int width = strlen("known as");
    QN_EACH(row, rows)
        width = QN_MAX(width, (int)strlen(row->meaning.field));
    printf("%s at %#" PRIx64 ", on %s\n\nbit  %-*s  effect\n", qn_probe_target_text(target),
           target->node->address, device, width, "known as");
    QN_EACH(row, rows)
        print_row(row, width);
    putchar('\n');
    for (unsigned effect = 0; effect < QN_EFFECT_COUNT; effect++)
        print_bits_with(rows, effect);
}

static json_t *row_json(const struct bit_row *row)
{
    const struct qn_bit_effect *seen = &row->seen;
    json_t *words = json_array();
    for (size_t i = 0; i < QN_MIN(seen->changed_words, QN_PROBE_SHOWN_WORDS); i++) {
        const struct qn_changed_word *word = &seen->first_words[i];
        json_array_append_new(
            words, json_pack("{so sI sI}", "address", json_sprintf("%#" PRIx64, word->address),
                             "before", (json_int_t)word->before, "after", (json_int_t)word->after));
    }
    return json_pack("{si ss? ss? ss so sI so}", "bit", row->bit, "known_as",
                     *row->meaning.field ? row->meaning.field : NULL, "reads_as",
                     *row->meaning.reading ? row->meaning.reading : NULL, "effect",
                     qn_effect_name(seen->effect), "report",
                     seen->report ? qn_json_text(seen->report) : json_null(), "changed_words",
                     (json_int_t)seen->changed_words, "first_words", words);
}

static void print_json(const struct qn_probe_target *target, const char *device,
                       const struct rows *rows)
{
    json_t *bits = json_array();
    QN_EACH(row, rows)
        json_array_append_new(bits, row_json(row));
    qn_output_json(json_pack("{ss so so}", "device", device, "target", qn_probe_target_json(target),
                             "bits", bits));
}

/* ---- Probing ---- */

static struct qn_bit_meaning meaning_of(const struct qn_probe_target *target, const uint8_t *bytes,
                                        unsigned bit)
{
    const char *program = target->parent->name;
    const bool is_launch = strcmp(program, "shader") != 0 && strcmp(program, "entry") != 0;
    return target->node->record ? qn_record_bit_meaning(target->node->record, bytes, bit)
                                : qn_instruction_bit_meaning(bytes, is_launch, bit);
}

static bool flip_all(struct qn_probe *probe, const struct qn_probe_target *target,
                     struct qn_cli_range bits, struct rows *rows, struct qn_reason *why)
{
    const uint64_t address = target->node->address;
    uint8_t bytes[LONGEST_TARGET_B] = {0};
    qn_trace_state_read(&probe->start, probe->alone->store, address, bytes, sizeof(bytes));

    for (unsigned bit = bits.first; bit < bits.end; bit++) {
        struct bit_row row = {bit, .meaning = meaning_of(target, bytes, bit)};
        if (qn_progress_is_due())
            qn_progress_show("flipping bit %u of %" PRIu64, bit, bits.end);
        if (!qn_probe_flip(probe, address, bit, &row.seen, why))
            return false;
        QN_APPEND(rows, row);
    }
    return true;
}

/* If the device is lost on the way, what was found until then is still printed. */
static int probe_target(const struct probe_request *request, const struct qn_trace *trace,
                        const struct qn_probe_target *target)
{
    const uint64_t count = QN_MIN(target->node->size_B, LONGEST_TARGET_B) * 8;
    const struct qn_cli_range bits = {request->bits.first, QN_MIN(request->bits.end, count)};
    if (bits.first >= count)
        return qn_cli_error("%s has only bits 0 to %" PRIu64, qn_probe_target_text(target),
                            count - 1);
    struct qn_device *device = qn_cli_open_quiet_device(request->device);
    if (!device)
        return QN_EXIT_USAGE;

    struct qn_probe probe;
    struct qn_reason why;
    struct rows rows = {0};
    const bool has_started = qn_probe_start(&probe, trace, request->submission, device, &why);
    const bool is_whole = has_started && flip_all(&probe, target, bits, &rows, &why);
    qn_progress_clear();
    if (has_started)
        (request->as_json ? print_json : print_table)(target, qn_device_info(device)->name, &rows);
    if (!has_started)
        qn_cli_error("cannot probe submission %" PRIu64 ": %s", request->submission, why.text);
    else if (!is_whole)
        qn_cli_error("stopped at bit %" PRIu64 ": %s", bits.first + rows.count, why.text);

    QN_EACH(row, &rows)
        free(row->seen.report);
    free(rows.items);
    qn_probe_finish(&probe);
    qn_device_close(device);
    return is_whole ? QN_EXIT_OK : QN_EXIT_FAILED;
}

static int list(const struct qn_probe_targets *targets, bool as_json)
{
    json_t *all = as_json ? json_array() : NULL;
    if (!all) {
        qn_probe_targets_print(stdout, targets);
        return QN_EXIT_OK;
    }
    QN_EACH(target, targets)
        json_array_append_new(all, qn_probe_target_json(target));
    qn_output_json(all);
    return QN_EXIT_OK;
}

static int choose(const struct probe_request *request, const struct qn_trace *trace,
                  const struct qn_probe_targets *targets)
{
    if (!request->what)
        return list(targets, request->as_json);
    if (targets->count == 1)
        return probe_target(request, trace, targets->items);
    if (!targets->count)
        return qn_cli_error("submission %" PRIu64
                            " has no instruction or record '%s'; without that "
                            "argument, those that it has are listed",
                            request->submission, request->what);
    qn_cli_error("'%s' fits %zu; give the address of one:", request->what, targets->count);
    qn_probe_targets_print(stderr, targets);
    return QN_EXIT_USAGE;
}

static int probe_trace(struct probe_request *request, const struct qn_trace *trace)
{
    if (trace->level != QN_TRACE_UAPI)
        return qn_cli_error("a probe needs a trace of the UAPI level, not of the firmware's");
    if (request->submission == UINT64_MAX)
        request->submission = QN_MAX(trace->steps.count, 1) - 1;
    if (!qn_cli_fit_range(&(struct qn_cli_range){request->submission, request->submission + 1},
                          trace))
        return QN_EXIT_USAGE;

    struct qn_trace_state state = qn_trace_state_at(trace, request->submission);
    struct qn_node *tree = qn_decode_step(trace, request->submission, &state, 0);
    struct qn_probe_targets targets = qn_probe_targets_find(tree, request->what);
    const int status = qn_cli_store_is_sound(trace) && qn_cli_tree_is_whole(tree, "the trace")
                           ? choose(request, trace, &targets)
                           : QN_EXIT_USAGE;
    free(targets.items);
    qn_node_destroy(tree);
    qn_trace_state_release(&state);
    return status;
}

static bool take_option(struct probe_request *request, int option)
{
    request->as_json |= option == 'j';
    request->device = option == 'd' ? optarg : request->device;
    return option == 's'   ? qn_cli_parse_count("--submission", optarg, &request->submission)
           : option == 'b' ? qn_cli_parse_range("--bits", optarg, &request->bits)
                           : option != '?';
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"submission", required_argument, NULL, 's'},
                                            {"bits", required_argument, NULL, 'b'},
                                            {"json", no_argument, NULL, 'j'},
                                            {0}};
    struct probe_request request = {qn_cli_default_device(), .submission = UINT64_MAX,
                                    .bits = QN_WHOLE_RANGE};

    for (int option; (option = getopt_long(argc, argv, "d:", options, NULL)) != -1;) {
        if (!take_option(&request, option))
            return qn_cli_usage(&qn_cmd_probe, NULL);
    }
    if (optind == argc || argc - optind > 2)
        return qn_cli_usage(&qn_cmd_probe, "name a trace, and at most one thing to probe");
    request.what = argv[optind + 1];

    struct qn_trace *trace = qn_cli_load_trace(argv[optind], NULL);
    const int status = trace ? probe_trace(&request, trace) : QN_EXIT_USAGE;
    qn_trace_destroy(trace);
    return status;
}

const struct qn_cli_command qn_cmd_probe = {
    .name = "probe",
    .summary = "Flip each bit of an instruction or record, and tabulate the effects",
    .help =
        "Usage: quince probe [OPTION...] FILE [WHAT]\n"
        "\n"
        "Replays one submission of a trace once for each bit of an instruction or a record, with\n"
        "that bit flipped, and shows the effect: none, changed output, a fault or a hang. WHAT is\n"
        "a mnemonic, a record's name, or an address as 0x...; without it, the choices are listed.\n"
        "FILE may be '-'. On silicon a flipped bit may hang the GPU. Exits with 1 if the\n"
        "submission fails or varies by itself, or if the device is lost.\n"
        "\n"
        "  -d, --device DEVICE   The path of a render node, 'sim' or 'auto', as for 'quince run'.\n"
        "      --submission N    Counted from 0. The default is the last.\n"
        "      --bits RANGE      Only these, from the lowest of the first byte: 3, 3-7 or 3-.\n"
        "      --json            Print JSON, with more of the changed words and whole reports.\n"
        "\n"
        "Example:\n"
        "  quince probe square.qtrace fmul --bits 8-31\n",
    .run = run,
};
