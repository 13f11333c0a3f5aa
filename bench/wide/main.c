/* Times one workload through one API, for bench/wide_set.py. It prints the renderer's name, and
 * then the steps a second, the thread's CPU time for each, and the means of what the work left. */
#include <err.h>
#include <string.h>

#include "../timing.h"
#include "workload.h"

#define NUMBER(name) {#name, offsetof(struct workload, name)}
#define SLICES 5

static void read_setting(struct workload *work, const char *name, const char *value)
{
    static const struct {
        const char *name;
        size_t offset_B;
    } numbers[] = {
        NUMBER(actions),     NUMBER(shape),         NUMBER(size),       NUMBER(layers),
        NUMBER(levels),      NUMBER(textures),      NUMBER(filter),     NUMBER(wrap),
        NUMBER(anisotropy),  NUMBER(compares),      NUMBER(width),      NUMBER(height),
        NUMBER(targets),     NUMBER(samples),       NUMBER(passes),     NUMBER(blends),
        NUMBER(tests_depth), NUMBER(tests_stencil), NUMBER(cells),      NUMBER(instances),
        NUMBER(draws),       NUMBER(groups),        NUMBER(dispatches),
    };
    for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++) {
        if (strcmp(name, numbers[i].name) == 0) {
            *(uint32_t *)((char *)work + numbers[i].offset_B) = strtoul(value, NULL, 10);
            return;
        }
    }
    if (strcmp(name, "format") == 0)
        work->format = find_format(value);
    else if (strcmp(name, "target_format") == 0)
        work->target_format = find_format(value);
    else
        errx(2, "there is no setting '%s'", name);
}

struct rate {
    double steps_per_s, cpu_s;
};

static struct rate repeat(const struct api *api, const struct workload *work, double seconds)
{
    const double start_s = now_s(CLOCK_MONOTONIC), cpu_s = now_s(CLOCK_THREAD_CPUTIME_ID);
    unsigned steps = 0;
    do {
        api->step(work);
        steps++;
    } while (now_s(CLOCK_MONOTONIC) < start_s + seconds);
    return (struct rate){steps / (now_s(CLOCK_MONOTONIC) - start_s),
                         (now_s(CLOCK_THREAD_CPUTIME_ID) - cpu_s) / steps};
}

static int by_speed(const void *a, const void *b)
{
    const double first = ((const struct rate *)a)->steps_per_s,
                 second = ((const struct rate *)b)->steps_per_s;
    return (first > second) - (first < second);
}

static void print_means(const struct api *api, const struct workload *work)
{
    const size_t size_B = (size_t)work->width * work->height * 4;
    uint8_t *pixels = calloc(1, size_B);
    float *output = calloc(BUFFER_WORDS, sizeof(*output));
    double colour = 0, number = 0;
    if (!pixels || !output)
        errx(1, "out of memory");

    api->read(work, pixels, output);
    for (size_t i = 0; i < size_B; i++)
        colour += pixels[i];
    for (size_t i = 0; i < BUFFER_WORDS; i++)
        number += output[i];
    printf(" %g %g\n", colour / (double)size_B, number / BUFFER_WORDS);
    free(pixels);
    free(output);
}

int main(int argc, char **argv)
{
    const double seconds = seconds_argument(argc, argv);
    struct workload work = {.folder = argc > 3 ? argv[3] : NULL};
    for (int i = 4; i + 1 < argc; i += 2)
        read_setting(&work, argv[i], argv[i + 1]);
    if (!work.format || !work.target_format || work.targets > MAX_TARGETS ||
        work.textures > MAX_TEXTURES)
        errx(2, "give SECONDS, gl or vulkan, a FOLDER of shaders, and each SETTING with its VALUE");

    const struct api *api = strcmp(argv[2], "vulkan") == 0 ? &vulkan : &opengl;
    printf("%s\n", api->start(&work));

    /* The first steps compile. The median of some slices then passes over a disturbance. */
    struct rate rates[SLICES];
    api->step(&work);
    repeat(api, &work, seconds);
    for (int i = 0; i < SLICES; i++)
        rates[i] = repeat(api, &work, seconds / SLICES);
    qsort(rates, SLICES, sizeof(rates[0]), by_speed);
    printf("%g %g", rates[SLICES / 2].steps_per_s, rates[SLICES / 2].cpu_s);
    print_means(api, &work);
    return 0;
}
