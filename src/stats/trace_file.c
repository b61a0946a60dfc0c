/* Writes all processes' timelines as one file in Chrome's trace event format. Each formats its own
 * and sends the text to process 0, so no file system need be shared. */
#include "job/progress.h"
#include "job/settings.h"
#include "stats/clocks.h"
#include "stats/gather.h"
#include "stats/output.h"
#include "stats/stats.h"
#include "stats/trace.h"
#include "util/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = 256 * 1024, LONGEST_EVENT = 2048 };

static struct output output;
static struct clock_mark first, last;
static int64_t origin; /* the reference's time at which the file's begins */

void trace_start(void)
{
    if (!job.wants_trace)
        return;
    if (job.self == 0)
        output = output_open("WRAITH_TRACE", settings.trace);
    timeline.capacity = settings.trace_events;
    timeline.events = allocate_or_die(timeline.capacity, sizeof *timeline.events);
    origin = clock_now();
    first = clocks_compare();
    WAIT_FOR_CALL(WAIT_FOR_START, PMPI_Ibcast, &origin, 1, MPI_INT64_T, 0, job.everyone);
}

static int64_t on_file_clock(int64_t time)
{
    return first.reference - origin + clocks_align(first, last, time);
}

/* Perfetto gives process 0 a meaning of its own, and wants no thread's number used twice. */
static char *put_place(char *end, const char *phase, int64_t time, int thread)
{
    if (thread == PROGRESS_TRACK)
        thread = (int)larger(timeline.threads, 1);
    end = stpcpy(stpcpy(stpcpy(end, ",\n{\"ph\":\""), phase), "\",\"pid\":");
    end = stpcpy(json_integer(end, job.self + 1), ",\"tid\":");
    end = stpcpy(json_integer(end, job.self + 1 + (int64_t)thread * job.size), ",\"ts\":");
    return json_decimal(end, time, 3);
}

static char *put_arguments(char *end, const struct event *event)
{
    if (event->kind < EVENT_DIRECT || event->kind == EVENT_REQUEST || event->kind == EVENT_SLEEP)
        return end;
    if (event->kind == EVENT_PROGRESS) {
        end = json_integer(stpcpy(end, ",\"args\":{\"messages\":"), event->messages);
        return stpcpy(json_decimal(stpcpy(end, ",\"cpu_us\":"), event->cpu_time, 3), "}");
    }
    bool service = event->kind == EVENT_SERVICE;
    end = stpcpy(end, service ? ",\"args\":{\"origin\":" : ",\"args\":{\"target\":");
    end = json_integer(stpcpy(json_integer(end, event->peer), ",\"bytes\":"), event->bytes);
    if (service)
        end = json_decimal(stpcpy(end, ",\"queued_us\":"), event->queued, 3);
    return stpcpy(end, "}");
}

static char *put_event(char *end, const struct event *event)
{
    static const char *const categories[EVENT_KINDS] = {
        "region", "wait", "direct", "ghost", "host", "request", "service", "sleep", "progress"};
    int64_t start = on_file_clock(event->start);
    end = stpcpy(put_place(end, "X", start, event->thread), ",\"dur\":");
    end = stpcpy(json_decimal(end, on_file_clock(event->end) - start, 3), ",\"cat\":\"");
    end = json_string(stpcpy(stpcpy(end, categories[event->kind]), "\",\"name\":"), event->name);
    end = stpcpy(put_arguments(end, event), "}");
    if (!event->flow)
        return end;
    bool leaving = event->kind == EVENT_REQUEST;
    end = put_place(end, leaving ? "s" : "f", start, event->thread);
    end = stpcpy(end, leaving ? "" : ",\"bp\":\"e\"");
    end = json_integer(stpcpy(end, ",\"cat\":\"rma\",\"name\":\"rma\",\"id\":"), event->flow);
    return stpcpy(end, "}");
}

static char *put_heading(char *end, int64_t dropped)
{
    const struct process *self = &job.processes[job.self];
    end = put_place(end, "M", 0, 0);
    end += sprintf(end, ",\"name\":\"process_name\",\"args\":{\"name\":\"%s %d (node %d)\"}}",
                   job_is_ghost(job.self) ? "ghost process" : "rank",
                   job_is_ghost(job.self) ? job.self : self->rank, self->node);
    if (stats.thread.moves)
        end = stpcpy(put_place(end, "M", 0, PROGRESS_TRACK),
                     ",\"name\":\"thread_name\",\"args\":{\"name\":\"progress thread\"}}");
    if (!dropped)
        return end;
    int64_t when = timeline.capacity ? timeline.events[timeline.capacity - 1].end : first.ours;
    end = put_place(end, "i", on_file_clock(when), 0);
    return end +
           sprintf(end,
                   ",\"s\":\"p\",\"name\":\"later events dropped\",\"args\":{\"count\":%" PRId64
                   "}}",
                   dropped);
}

/* Process 0 writes; any other sends. No text ends a process's part. */
static void deliver(const char *text, int length)
{
    if (job.self != 0) {
        gather_send(&length, sizeof length, 0);
        gather_send(text, length, 0);
    } else if (output.file) {
        fwrite(text, 1, length, output.file);
    }
}

static void deliver_timeline(char *text, int64_t dropped)
{
    char *end = put_heading(text, dropped);
    for (int64_t i = 0; i < timeline.count - dropped; i++) {
        if (end - text > CHUNK - LONGEST_EVENT) {
            deliver(text, (int)(end - text));
            end = text;
        }
        end = put_event(end, &timeline.events[i]);
    }
    deliver(text, (int)(end - text));
    deliver(text, 0);
}

static void forward_timeline(char *text, int process)
{
    for (int length = 1; length > 0;) {
        gather_receive(&length, sizeof length, process);
        gather_receive(text, length, process);
        deliver(text, length);
    }
}

void trace_write(void)
{
    if (!job.wants_trace)
        return;
    trace_end_regions();
    job.wants_trace = false;
    last = clocks_compare();
    int64_t dropped = larger(timeline.count - timeline.capacity, 0), total = 0;
    WAIT_FOR_CALL(WAIT_FOR_END, PMPI_Ireduce, &dropped, &total, 1, MPI_INT64_T, MPI_SUM, 0,
                  job.everyone);

    char *text = allocate_or_die(1, CHUNK);
    if (output.file)
        fprintf(
            output.file,
            "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped_events\":%" PRId64
            "},\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_sort_index\",\"args\":{\"sort_index\":0}}",
            total);
    deliver_timeline(text, dropped);
    for (int process = 1; job.self == 0 && process < job.size; process++)
        forward_timeline(text, process);
    if (output.file)
        fputs("\n]}\n", output.file);
    if (output.file && total)
        log_message("the trace lacks %" PRId64 " events, which came after a process had recorded "
                    "%d. Raise WRAITH_TRACE_EVENTS.",
                    total, settings.trace_events);
    output_close(&output);
    free(text);
}
