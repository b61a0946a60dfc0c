/* Recognises a program that follows each short write with a local flush, and does nothing else.
 *
 * Such a flush usually ends the burst, since the program may go on to poll for a reply. But no
 * reply fits between the writes of a stream, so they may be combined. The next call of another kind
 * sends its last ones, or else the progress thread. */
#ifndef REDIRECT_STREAM_H
#define REDIRECT_STREAM_H

#include "util/base.h"

/* Start it zeroed. */
struct write_stream {
    int64_t last_flush; /* plus the time in our own calls since; 0 if it followed no write */
    int length;
    bool has_write; /* since then */
};

enum { STREAM_LEAST_LENGTH = 16 };
#define STREAM_LONGEST_GAP MICROSECOND

/* Round work of ours, which is no part of a gap. The second takes what the first returns. */
static inline int64_t stream_pause(const struct write_stream *stream)
{
    return stream->last_flush ? clock_now() : 0;
}

static inline void stream_resume(struct write_stream *stream, int64_t paused)
{
    if (paused && stream->last_flush)
        stream->last_flush += clock_now() - paused;
}

static inline void stream_note_operation(struct write_stream *stream, bool is_short_write)
{
    if (!is_short_write || stream->has_write)
        stream->last_flush = 0;
    stream->has_write = is_short_write;
}

/* At the start of a local flush. Returns whether it is part of a stream. */
static inline bool stream_note_flush(struct write_stream *stream)
{
    int64_t now = stream->has_write ? clock_now() : 0;
    bool follows = stream->has_write && now - stream->last_flush < STREAM_LONGEST_GAP;
    stream->length = follows ? stream->length + (stream->length < STREAM_LEAST_LENGTH) : 0;
    stream->last_flush = now;
    stream->has_write = false;
    return stream->length == STREAM_LEAST_LENGTH;
}

#endif
