/* nearest CPU RANK ADDRESS...: binds itself to the CPU and prints the address of the device that
 * device_nearest chooses for that rank. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "md/gpu/device.h"

int main(int argc, char **argv)
{
    if (argc < 4 || argc > 3 + MAX_DEVICES)
        return 2;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(strtol(argv[1], NULL, 10), &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
        return 1;
    static struct device_info devices[MAX_DEVICES];
    for (int i = 3; i < argc; i++)
        snprintf(devices[i - 3].pci_address, sizeof devices->pci_address, "%s", argv[i]);
    puts(argv[3 + device_nearest(devices, argc - 3, (int)strtol(argv[2], NULL, 10))]);
    return 0;
}
