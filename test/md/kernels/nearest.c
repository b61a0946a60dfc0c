/* nearest MASK,MASK,... ADDRESS...: prints the address of the device that device_nearest chooses
 * for each of the ranks that are bound to the CPUs of those hexadecimal masks. */
#include <stdio.h>
#include <stdlib.h>

#include "md/gpu/device.h"

enum { MAX_RANKS = 16 };

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 2 + MAX_DEVICES)
        return 2;
    static struct device_info devices[MAX_DEVICES];
    for (int i = 2; i < argc; i++)
        snprintf(devices[i - 2].pci_address, sizeof devices->pci_address, "%s", argv[i]);
    static cpu_set_t cores[MAX_RANKS];
    char *rest = argv[1];
    for (int rank = 0; *rest && rank < MAX_RANKS; rank++) {
        unsigned long mask = strtoul(rest + (rank > 0), &rest, 16);
        for (int cpu = 0; mask; cpu++, mask >>= 1)
            if (mask & 1)
                CPU_SET(cpu, &cores[rank]);
        puts(argv[2 + device_nearest(devices, argc - 2, &(struct gpu_affinity){rank + 1, cores})]);
    }
    return 0;
}
