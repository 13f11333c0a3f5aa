/* quince-qemu: runs QEMU with the simulated GPU attached, and serves it until QEMU ends. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/debug.h"
#include "kernel/qemu/server.h"

/* Small enough to lie in one piece below the PCI hole, so that addresses are offsets in the file.
 */
#define GUEST_MEMORY_MIB 2048
#define GUEST_ID 1
#define TICK_MS 10
#define EXIT_USAGE 2
#define EXIT_SIGNALLED 128

static const char usage[] =
    "Usage: quince-qemu QEMU [ARGUMENT...]\n"
    "Runs an x86-64 QEMU with 2 GiB of memory and the simulated GPU, which the guest drives with\n"
    "Quince's Linux module. Passes on QEMU's exit status.\n"
    "Example: quince-qemu qemu-system-x86_64 -machine q35 -kernel vmlinuz -initrd initrd\n";

/* A message of ivshmem's protocol: a number, and perhaps a descriptor. */
static bool send_number(int socket, int64_t number, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = {0};
    struct iovec data = {&number, sizeof(number)};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};

    if (fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof(control);
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &fd, sizeof(fd));
    }
    return sendmsg(socket, &message, 0) == sizeof(number);
}

/* The protocol's version, the guest's number, the memory, and each peer's doorbell. */
static bool greet(int socket, const struct qn_server *server)
{
    return send_number(socket, 0, -1) && send_number(socket, GUEST_ID, -1) &&
           send_number(socket, -1, server->link_fd) &&
           send_number(socket, QN_LINK_SERVER_ID, server->doorbell_fd) &&
           send_number(socket, GUEST_ID, server->interrupt_fd);
}

static _Noreturn void become_qemu(int count, char **arguments, int memory_fd, int socket)
{
    char memory[128], channel[64];
    char *const added[] = {"-object",  memory,  "-machine", "memory-backend=quince-memory",
                           "-chardev", channel, "-device",  "ivshmem-doorbell,chardev=quince-link",
                           NULL};
    char *all[count + QN_ARRAY_SIZE(added)];

    snprintf(memory, sizeof(memory),
             "memory-backend-file,id=quince-memory,share=on,size=%dM,mem-path=/proc/self/fd/%d",
             GUEST_MEMORY_MIB, memory_fd);
    snprintf(channel, sizeof(channel), "socket,id=quince-link,fd=%d", socket);
    memcpy((void *)all, (void *)arguments, count * sizeof(all[0]));
    memcpy((void *)&all[count], (const void *)added, sizeof(added));

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(memory_fd, F_SETFD, 0);
    fcntl(socket, F_SETFD, 0);
    execvp(all[0], all);
    qn_log("cannot run %s: %s", all[0], strerror(errno));
    _exit(EXIT_USAGE);
}

static int serve_until_exit(struct qn_server *server, pid_t qemu)
{
    int status = 0;

    while (waitpid(qemu, &status, WNOHANG) == 0) {
        eventfd_t rings;
        if (poll(&(struct pollfd){.fd = server->doorbell_fd, .events = POLLIN}, 1, TICK_MS) > 0)
            eventfd_read(server->doorbell_fd, &rings);
        qn_server_serve(server);
    }
    qn_server_power_off(server);
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNALLED + WTERMSIG(status);
}

int main(int argc, char **argv)
{
    static struct qn_server server;
    int sockets[2];
    pid_t qemu = -1;

    if (argc < 2 || argv[1][0] == '-') {
        const bool asked = argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"));
        fputs(usage, asked ? stdout : stderr);
        return asked ? EXIT_SUCCESS : EXIT_USAGE;
    }
    if (qn_server_init(&server, (uint64_t)GUEST_MEMORY_MIB << 20) &&
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
        greet(sockets[0], &server))
        qemu = fork();
    if (qemu < 0) {
        qn_log("cannot set the guest up: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    if (qemu == 0)
        become_qemu(argc - 1, argv + 1, server.guest_memory_fd, sockets[1]);
    close(sockets[1]);
    return serve_until_exit(&server, qemu);
}
