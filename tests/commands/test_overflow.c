/* With assertions on, a packer refuses a value that its field cannot hold. Without them it would
 * mask the value into another that the GPU and the simulator accept. */
#undef NDEBUG /* Packers are inline, so this file has them checked in every build. */

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hw/images.h"
#include "hw/packets.h"
#include "support/test.h"

/* Packs a record from the fields that follow, in a process of its own. */
#define IS_REFUSED(record, ...)                                                                    \
    ({                                                                                             \
        uint32_t words[64];                                                                        \
        int status = 0;                                                                            \
        const pid_t child = fork();                                                                \
        if (child == 0) {                                                                          \
            prctl(PR_SET_DUMPABLE, 0);                                                             \
            qn_hw_##record##_pack(words, &(struct qn_hw_##record){__VA_ARGS__});                   \
            _exit(0);                                                                              \
        }                                                                                          \
        assert_int_equal(waitpid(child, &status, 0), child);                                       \
        WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;                                        \
    })

/* A texture whose fields all fit, but for those given. */
#define TEXTURE(...) .width_px = 1, .layers = 1, .stride_B = 16, __VA_ARGS__

static void a_value_too_wide_is_refused(void **state)
{
    (void)state;
    assert_false(IS_REFUSED(scissor, .max_x = 0xffff));
    assert_true(IS_REFUSED(scissor, .max_x = 0x10000));
    assert_true(IS_REFUSED(texture, TEXTURE(.height_px = 1, .swizzle[3] = 8)));
}

static void a_size_that_is_stored_less_one_has_two_bounds(void **state)
{
    (void)state;
    assert_false(IS_REFUSED(texture, TEXTURE(.height_px = 16384)));
    assert_true(IS_REFUSED(texture, TEXTURE(.height_px = 16385)));
    assert_true(IS_REFUSED(texture, TEXTURE(.height_px = 0)));
}

static void an_address_loses_no_bit_at_either_end(void **state)
{
    (void)state;
    assert_false(IS_REFUSED(texture, TEXTURE(.height_px = 1, .address = 0xffffffffff0)));
    assert_true(IS_REFUSED(texture, TEXTURE(.height_px = 1, .address = 0x100000000000)));
    assert_true(IS_REFUSED(texture, TEXTURE(.height_px = 1, .address = 0x8)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_too_wide_is_refused),
        cmocka_unit_test(a_size_that_is_stored_less_one_has_two_bounds),
        cmocka_unit_test(an_address_loses_no_bit_at_either_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
