/* Starts a program, waits for it, and outlives the signals that end it. */
#include "tools/cli/child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/cli/cli.h"

#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128

static volatile sig_atomic_t child, interrupted;

/* What a terminal sends has reached the child already. */
static void note_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    interrupted = true;
    if (child && info->si_code != SI_KERNEL)
        kill(child, number);
}

void qn_catch_interrupts(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_sigaction = note_signal,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < QN_ARRAY_SIZE(endings); i++) {
        struct sigaction old;
        if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
    }
}

bool qn_is_interrupted(void)
{
    return interrupted;
}

int qn_child_refusal(const char *name, int error)
{
    qn_cli_error("cannot run %s: %s", name, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

bool qn_child_run(char *const *arguments, bool spares_stdout, int *status)
{
    posix_spawn_file_actions_t actions;
    pid_t pid;
    qn_catch_interrupts();
    signal(SIGCHLD, SIG_DFL);
    posix_spawn_file_actions_init(&actions);
    if (spares_stdout)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    int error = posix_spawnp(&pid, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error) {
        *status = qn_child_refusal(arguments[0], error);
        return false;
    }

    int ending = 0;
    child = pid;
    waitpid(pid, &ending, 0);
    child = 0;
    *status = WIFSIGNALED(ending) ? EXIT_SIGNALLED + WTERMSIG(ending) : WEXITSTATUS(ending);
    return true;
}
