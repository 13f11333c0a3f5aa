/* When programs get host code, and that the cache on disk is used and cannot do harm. */
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine.h"
#include "sim/shader/program.h"

static char folder[64];

static int make_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof(folder), "%s/quince-test-XXXXXX", P_tmpdir);
    return !mkdtemp(folder) || setenv("XDG_CACHE_HOME", folder, true);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_folder(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define COLD 10
#define WARM 100000 /* enough to look on the disk */
#define HOT 5000000

/* Counts to `rounds` on a new core, and tells whether the program has host code afterwards. */
static bool gets_code(uint32_t rounds, bool disk_cache)
{
    struct machine *machine = machine_create(
        (struct qn_shader_options){.vector_unit = qn_cpu_vector_unit(), .disk_cache = disk_cache});
    for (unsigned pass = 0; pass < 2; pass++) {
        machine->uniforms[40] = pass ? COLD : rounds;
        machine_compute(
            machine,
            "mov r0, #0\n mov r1, #0\n loop: iadd r1, r1, #1\n pcmp r1, u40 cc=ult p=0\n"
            "while p=0\n jmp_any loop\n pop n=2\n st u2:u3, r0, r1 fmt=i32\n stop",
            1);
        machine_expect_rule(machine, NULL);
        assert_int_equal(machine->buffers[1][0], machine->uniforms[40]);
    }
    struct qn_tier *tier = &machine->launch.program->tier;
    if (tier->queue)
        qn_compile_queue_finish(tier->queue);
    bool has_code = qn_tier_code(tier, QN_VARIANT_GENERAL);
    machine_destroy(machine);
    return has_code;
}

static int open_only_file(void)
{
    char pattern[128];
    glob_t found;
    snprintf(pattern, sizeof(pattern), "%s/quince/host-code/*", folder);
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    int file = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
    globfree(&found);
    return file;
}

static void test_only_hot_programs_are_compiled_and_warm_ones_use_the_disk(void **state)
{
    (void)state;
    assert_true(gets_code(HOT, false));
    assert_false(gets_code(WARM, true));
    assert_true(gets_code(HOT, true));
    assert_true(gets_code(WARM, true));
    assert_false(gets_code(WARM, false));
    assert_false(gets_code(COLD, true));
}

static void flip(int file, off_t at_B)
{
    uint8_t byte;
    assert_int_equal(pread(file, &byte, 1, at_B), 1);
    byte ^= 4;
    assert_int_equal(pwrite(file, &byte, 1, at_B), 1);
}

static void test_a_damaged_file_is_passed_over_and_replaced(void **state)
{
    (void)state;
    assert_true(gets_code(HOT, true));
    int file = open_only_file();
    off_t size_B = lseek(file, 0, SEEK_END);
    for (off_t at_B = size_B - 1; at_B >= 0; at_B -= 23) {
        flip(file, at_B);
        assert_false(gets_code(WARM, true));
        flip(file, at_B);
    }
    assert_true(gets_code(WARM, true));

    assert_int_equal(fchmod(file, 0666), 0);
    assert_false(gets_code(WARM, true));
    assert_int_equal(fchmod(file, 0600), 0);
    for (off_t left_B = size_B - 1; left_B > 0; left_B /= 8) {
        assert_int_equal(ftruncate(file, left_B), 0);
        assert_false(gets_code(WARM, true));
    }
    close(file);
    assert_true(gets_code(HOT, true));
    assert_true(gets_code(WARM, true));
}

static void test_a_cache_that_cannot_be_written_is_no_obstacle(void **state)
{
    (void)state;
    setenv("XDG_CACHE_HOME", "/dev/null", true);
    assert_true(gets_code(HOT, true));
}

static atomic_uint programs_compiled;

static void *compile_for_ever(void *machine)
{
    for (unsigned i = 0;; i++, programs_compiled++) {
        char text[128];
        snprintf(text, sizeof(text), "mov r0, #%u\n st u2:u3, r0, r0 fmt=i32 step=4\n stop",
                 i % MACHINE_BUFFER_WORDS);
        machine_launch(machine, QN_SHADER_COMPUTE, text);
        qn_tier_compile(((struct machine *)machine)->launch.program, QN_VARIANT_GENERAL,
                        &(struct qn_shader_options){0});
    }
    return NULL;
}

/* Runs after LLVM's destructors, and gives the other thread time to trip over what they did. */
static void linger(void)
{
    for (unsigned target = programs_compiled + 3; programs_compiled < target;)
        sched_yield();
}

/* Stands for a destructor that LLVM has only just added. By now nothing may be compiled. */
static void try_to_compile(void)
{
    struct machine *machine = machine_create(machine_engine(0));
    machine_launch(machine, QN_SHADER_COMPUTE, "stop");
    qn_tier_compile(machine->launch.program, QN_VARIANT_GENERAL, &(struct qn_shader_options){0});
    if (qn_tier_code(&machine->launch.program->tier, QN_VARIANT_GENERAL))
        _exit(1);
}

static void test_an_application_may_exit_while_a_shader_is_being_compiled(void **state)
{
    (void)state;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        signal(SIGSEGV, SIG_DFL);
        atexit(linger);
        pthread_create(&thread, NULL, compile_for_ever, machine_create(machine_engine(0)));
        linger();
        atexit(try_to_compile);
        exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        /* First, while LLVM is not loaded. */
        cmocka_unit_test(test_an_application_may_exit_while_a_shader_is_being_compiled),
        IN_FOLDER(test_only_hot_programs_are_compiled_and_warm_ones_use_the_disk),
        IN_FOLDER(test_a_damaged_file_is_passed_over_and_replaced),
        IN_FOLDER(test_a_cache_that_cannot_be_written_is_no_obstacle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
