#include "stats/clocks.h"

#include "job/job.h"
#include "stats/gather.h"
#include "util/base.h"

enum { ROUNDS = 8 };

static void tell_the_time(void)
{
    for (int process = 1; process < job.size; process++) {
        for (int round = 0; round < ROUNDS; round++) {
            gather_receive(NULL, 0, process);
            int64_t now = clock_now();
            gather_send(&now, sizeof now, process);
        }
    }
}

/* Process 0 read its clock between our question and its answer, which bounds the offset. */
struct clock_mark clocks_compare(void)
{
    int64_t least = INT64_MIN, most = INT64_MAX;
    if (job.self == 0)
        tell_the_time();
    for (int round = 0; job.self != 0 && round < ROUNDS; round++) {
        int64_t asked = clock_now(), theirs;
        gather_send(NULL, 0, 0);
        gather_receive(&theirs, sizeof theirs, 0);
        least = larger(least, theirs - clock_now());
        most = smaller(most, theirs - asked);
    }
    /* Processes of one host usually share a clock, and an estimate would only blur that. */
    int64_t now = clock_now(), offset = least <= 0 && most >= 0 ? 0 : least + (most - least) / 2;
    return (struct clock_mark){now, now + offset};
}
