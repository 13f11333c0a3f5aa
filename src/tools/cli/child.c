/* Starts a program, passes signals on to it, and outlives those that end it. */
#include "tools/cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/replace.h"
#include "tools/cli/cli.h"

#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128

static volatile sig_atomic_t child, interrupted;
static int fatal_signal;

static bool is_ending(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP;
}

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* A terminal signals the whole process group, but tells only a session's leader of a hang-up. */
static bool has_reached_child(const siginfo_t *info)
{
    const int number = info->si_signo;
    if (info->si_code != SI_KERNEL)
        return info->si_pid == child;
    return number == SIGINT || number == SIGQUIT || number == SIGWINCH || is_stop(number) ||
           (number == SIGHUP && getsid(0) != getpid());
}

/* Also while a handler for the signal runs. */
static void take_default_action(int number)
{
    struct sigaction old;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &old);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    sigaction(number, &old, NULL);
}

static void note_signal(int number, siginfo_t *info, void *context)
{
    const int callers_errno = errno;
    (void)context;
    if (is_ending(number))
        interrupted = true;
    if (child && !has_reached_child(info))
        kill(child, number);
    if (is_stop(number) || (!child && !is_ending(number)))
        take_default_action(number);
    errno = callers_errno;
}

/* A signal that is ignored stays so, for the program too. */
static void catch_signal(int number)
{
    const struct sigaction action = {.sa_sigaction = note_signal,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigaction old;
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        sigaction(number, &action, NULL);
}

void qn_catch_interrupts(void)
{
    for (int number = 1; number < NSIG; number++) {
        if (is_ending(number))
            catch_signal(number);
    }
}

/* All but those that tell of this process's own faults, limits and children. */
static void catch_signals_for_child(void)
{
    static const int numbers[] = {SIGQUIT,  SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGCONT,
                                  SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU, SIGPWR};
    qn_catch_interrupts();
    for (size_t i = 0; i < QN_ARRAY_SIZE(numbers); i++)
        catch_signal(numbers[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        catch_signal(number);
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

/* What the program gets back of the state that this process was started with. */
struct inheritance {
    sigset_t mask;
    sighandler_t on_child;
    pid_t parent;
};

/* posix_spawn() can neither tie the program's life to ours nor run a script without a #! line. */
static int become_program(char *const *arguments, bool spares_stdout,
                          const struct inheritance *inherited)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_sigaction == note_signal)
            signal(number, SIG_DFL);
    }
    signal(SIGCHLD, inherited->on_child);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != inherited->parent)
        return ESRCH;
    if (spares_stdout && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        close(STDOUT_FILENO);
    pthread_sigmask(SIG_SETMASK, &inherited->mask, NULL);
    execvp(arguments[0], arguments);
    return errno;
}

/* Sets `child`, if there is a process to wait for. Gives an errno, or 0 once the program runs. */
static int start(char *const *arguments, bool spares_stdout)
{
    struct inheritance inherited = {.on_child = signal(SIGCHLD, SIG_DFL), .parent = getpid()};
    int errors[2], error = 0;
    if (pipe2(errors, O_CLOEXEC) != 0)
        return errno;

    /* A signal waits until it is known where to send it. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &inherited.mask);
    catch_signals_for_child();
    const pid_t pid = fork();
    if (pid == 0) {
        error = become_program(arguments, spares_stdout, &inherited);
        qn_write_all(errors[1], &error, sizeof(error));
        _exit(EXIT_NOT_EXECUTABLE);
    }
    error = pid < 0 ? errno : 0;
    child = QN_MAX(pid, 0);
    pthread_sigmask(SIG_SETMASK, &inherited.mask, NULL);

    close(errors[1]);
    if (read(errors[0], &error, sizeof(error)) < 0)
        error = errno;
    close(errors[0]);
    return error;
}

bool qn_child_run(char *const *arguments, bool spares_stdout, int *status)
{
    const int error = start(arguments, spares_stdout);
    int ending = 0;
    /* The others are orphans that this process has adopted. */
    for (pid_t ended = 0; child && ended != child && ended >= 0;)
        ended = wait(&ending);
    child = 0;

    fatal_signal = WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
    if (error)
        *status = qn_child_refusal(arguments[0], error);
    else
        *status = fatal_signal ? EXIT_SIGNALLED + fatal_signal : WEXITSTATUS(ending);
    return !error;
}

void qn_child_share_fate(void)
{
    if (!fatal_signal)
        return;
    fflush(stdout);
    prctl(PR_SET_DUMPABLE, 0); /* Our core would take the place of the program's. */
    take_default_action(fatal_signal);
}
