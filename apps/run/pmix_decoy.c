#include "pmix_decoy.h"

#include "job/guard.h"

#include <arpa/inet.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int listen_on_loopback(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int decoy = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (decoy < 0 || bind(decoy, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(decoy, SOMAXCONN) != 0)
        err(EXIT_FAILURE, "cannot listen on the loopback interface");
    return decoy;
}

static struct sockaddr_in address_of(int socket)
{
    struct sockaddr_in address = {0};
    getsockname(socket, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return address;
}

int pmix_decoy_open(void)
{
    int decoy = -1;
    for (char **entry = environ; *entry; entry++) {
        /* An outer job's decoy stays as it is. */
        if (!guard_names_pmix_server(*entry) || strstr(*entry, GUARD_MADE_UP))
            continue;
        if (decoy < 0)
            decoy = listen_on_loopback();
        const char *server = strchr(*entry, '=') + 1, *address = strchr(server, ';') + 1;
        if (asprintf(entry, "%.*s%s" GUARD_MADE_UP "%.*stcp4://127.0.0.1:%d",
                     (int)(server - *entry), *entry, address, (int)(address - server), server,
                     ntohs(address_of(decoy).sin_port)) < 0)
            err(EXIT_FAILURE, "cannot set the launcher's address aside");
    }
    return decoy;
}

/* The columns are in Linux's Documentation/networking/proc_net_tcp.rst. */
static bool is_users_own(struct sockaddr_in from, struct sockaddr_in to)
{
    char line[256], ends[64], owner[16], user[16];
    snprintf(ends, sizeof ends, ": %08X:%04X %08X:%04X 01 ", from.sin_addr.s_addr,
             ntohs(from.sin_port), to.sin_addr.s_addr, ntohs(to.sin_port));
    snprintf(user, sizeof user, "%u", geteuid());
    FILE *sockets = fopen("/proc/self/net/tcp", "re");
    if (!sockets)
        return false;
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, sockets))
        found = strstr(line, ends);
    fclose(sockets);
    return found && sscanf(found + strlen(ends), "%*s %*s %*s %15s", owner) == 1 &&
           strcmp(owner, user) == 0;
}

/* A client that is refused goes on as a job of one. So it is admitted, with a status and an index
 * of 0, and is never sent the job's data. */
bool pmix_decoy_catch(int decoy)
{
    struct sockaddr_in peer = {0};
    int client = accept4(decoy, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}, SOCK_CLOEXEC);
    if (client < 0)
        return false;
    const uint32_t admission[2] = {0};
    if (is_users_own(peer, address_of(decoy)) && read(client, &(char){0}, 1) > 0 &&
        write(client, admission, sizeof admission) > 0)
        return true;
    close(client);
    return false;
}
