#include "job/address.h"

#include "job/settings.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>

static struct in6_addr mapped(in_addr_t address)
{
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), address}};
}

static bool is_wanted(const struct ifaddrs *interface)
{
    if (settings.interface)
        return strcmp(interface->ifa_name, settings.interface) == 0;
    return (interface->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING;
}

struct addresses address_list(int family)
{
    struct addresses found = {0};
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) != 0)
        return found;
    for (struct ifaddrs *at = interfaces; at && found.count < MOST_ADDRESSES; at = at->ifa_next) {
        if (!at->ifa_addr || at->ifa_addr->sa_family != family || !is_wanted(at))
            continue;
        const union socket_name *name = (const void *)at->ifa_addr;
        struct in6_addr address =
            family == AF_INET ? mapped(name->v4.sin_addr.s_addr) : name->v6.sin6_addr;
        if (IN6_IS_ADDR_LINKLOCAL(&address))
            continue;
        snprintf(found.interfaces[found.count], IF_NAMESIZE, "%s", at->ifa_name);
        found.list[found.count++] = address;
    }
    freeifaddrs(interfaces);
    return found;
}

struct in6_addr address_of_loopback(void)
{
    return mapped(htonl(INADDR_LOOPBACK));
}

socklen_t address_name(const struct in6_addr *address, in_port_t port, union socket_name *name)
{
    if (IN6_IS_ADDR_V4MAPPED(address)) {
        name->v4 = (struct sockaddr_in){
            .sin_family = AF_INET, .sin_port = port, .sin_addr = {address->s6_addr32[3]}};
        return sizeof name->v4;
    }
    name->v6 =
        (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = port, .sin6_addr = *address};
    return sizeof name->v6;
}

struct address_text address_text(const struct in6_addr *address)
{
    struct address_text result = {""};
    if (IN6_IS_ADDR_V4MAPPED(address))
        inet_ntop(AF_INET, &address->s6_addr32[3], result.text, sizeof result.text);
    else
        inet_ntop(AF_INET6, address, result.text, sizeof result.text);
    return result;
}
