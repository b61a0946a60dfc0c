/* Plays the progress thread's naps on a clock of its own, and prints what they come to.
 *
 * usage: naps LEVEL TURN START_EVERY_US SECONDS
 * Prints the wake-ups, the longest nap, the nap at 10 ms, and whether the last is for ever. */
#include "thread/naps.h"

#include "util/futex.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    long level = strtol(argv[1], NULL, 10), turn = strtol(argv[2], NULL, 10), wakeups = 0;
    int64_t period = strtol(argv[3], NULL, 10) * MICROSECOND, first = 1000 * SECOND;
    int64_t end = first + strtol(argv[4], NULL, 10) * SECOND, longest = 0, early = 0;
    struct naps naps = {0};
    struct nap nap = {0};
    for (int64_t now = first, next_start = first; now < end; wakeups++) {
        bool started = now >= next_start;
        if (started)
            next_start = period ? now + period : FOR_EVER;
        nap = naps_choose(&naps, now, level, started, turn);
        if (nap.time == FOR_EVER)
            break;
        longest = larger(longest, nap.time + nap.slack);
        early = now <= first + 10 * MILLISECOND ? nap.time + nap.slack : early;
        now += nap.time + nap.slack;
    }
    printf("%ld %ld %ld %d\n", wakeups, (long)(longest / MICROSECOND), (long)(early / MICROSECOND),
           nap.time == FOR_EVER);
    return 0;
}
