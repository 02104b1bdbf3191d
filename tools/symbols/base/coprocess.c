#include "symbols/base/coprocess.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A game's PDB can be gigabytes, all of which the first question reads. */
#define TIMEOUT_S 180

int coprocess_init(struct coprocess *program, const char *const *argv, int shared_fd)
{
    static char *const no_environment[] = {NULL};
    const struct timeval timeout = {.tv_sec = TIMEOUT_S};
    posix_spawn_file_actions_t actions;
    int sockets[2];

    *program = (struct coprocess){0};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
        return errno;
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&actions, sockets[1], fd);
    /* Onto itself, this clears FD_CLOEXEC. */
    if (shared_fd >= 0)
        posix_spawn_file_actions_adddup2(&actions, shared_fd, shared_fd);

    int error =
        posix_spawnp(&program->pid, argv[0], &actions, NULL, (char *const *)argv, no_environment);
    posix_spawn_file_actions_destroy(&actions);
    close(sockets[1]);
    program->answers = error ? NULL : fdopen(sockets[0], "r");
    if (!program->answers)
        close(sockets[0]);
    return error;
}

void coprocess_finish(struct coprocess *program)
{
    if (program->answers) {
        fclose(program->answers);
        kill(program->pid, SIGKILL);
        waitpid(program->pid, NULL, 0);
    }
    free(program->line);
    *program = (struct coprocess){0};
}

void coprocess_ask(struct coprocess *program, const char *question)
{
    if (program->answers)
        send(fileno(program->answers), question, strlen(question), MSG_NOSIGNAL);
}

char *coprocess_read(struct coprocess *program)
{
    if (!program->answers || getline(&program->line, &program->line_size, program->answers) < 0) {
        coprocess_finish(program);
        return NULL;
    }
    program->line[strcspn(program->line, "\n")] = '\0';
    return program->line;
}
