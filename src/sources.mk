libwraith_la_SOURCES = \
	src/ghost/backlog.c src/ghost/backlog.h \
	src/ghost/dispatch.c src/ghost/dispatch.h \
	src/ghost/inbox.c src/ghost/inbox.h \
	src/ghost/porter.c src/ghost/porter.h \
	src/ghost/pressure.c src/ghost/pressure.h \
	src/ghost/records.c src/ghost/records.h \
	src/ghost/relay.c src/ghost/relay.h \
	src/ghost/rest.c src/ghost/rest.h \
	src/ghost/screen.c src/ghost/screen.h \
	src/ghost/server.c src/ghost/server.h \
	src/ghost/signals.c src/ghost/signals.h \
	src/ghost/task.c src/ghost/task.h \
	src/ghost/traffic.c src/ghost/traffic.h \
	src/node/ancestry.c src/node/ancestry.h \
	src/node/base.h \
	src/node/clocks.c src/node/clocks.h \
	src/node/doorbell.c src/node/doorbell.h \
	src/node/drain.h \
	src/node/error.c src/node/error.h \
	src/node/guard.c src/node/guard.h \
	src/node/identity.c src/node/identity.h \
	src/node/info.c src/node/info.h \
	src/node/job.c src/node/job.h \
	src/node/log.c src/node/log.h \
	src/node/map.c src/node/map.h \
	src/node/output.c src/node/output.h \
	src/node/placement.c src/node/placement.h \
	src/node/procfile.c src/node/procfile.h \
	src/node/report.c src/node/report.h \
	src/node/report_json.c \
	src/node/report_summary.c \
	src/node/seating.c src/node/seating.h \
	src/node/settings.c src/node/settings.h \
	src/node/stuck.c src/node/stuck.h \
	src/node/tally.c src/node/tally.h \
	src/node/trace.c src/node/trace.h \
	src/node/trace_file.c \
	src/node/vigil.c src/node/vigil.h \
	src/node/wait.c src/node/wait.h \
	src/redirect/active.c \
	src/redirect/arrival.c src/redirect/arrival.h \
	src/redirect/batch.c src/redirect/batch.h \
	src/redirect/channel.c src/redirect/channel.h \
	src/redirect/check.c src/redirect/check.h \
	src/redirect/chunk.c src/redirect/chunk.h \
	src/redirect/collective.c src/redirect/collective.h \
	src/redirect/completion.c src/redirect/completion.h \
	src/redirect/convoy.c src/redirect/convoy.h \
	src/redirect/epoch.c src/redirect/epoch.h \
	src/redirect/flight.c src/redirect/flight.h \
	src/redirect/link.c src/redirect/link.h \
	src/redirect/manifest.c src/redirect/manifest.h \
	src/redirect/operation.c src/redirect/operation.h \
	src/redirect/passive.c \
	src/redirect/precedent.c src/redirect/precedent.h \
	src/redirect/progress.c src/redirect/progress.h \
	src/redirect/remote.c src/redirect/remote.h \
	src/redirect/transfer.c src/redirect/transfer.h \
	src/shim/callbacks.c src/shim/callbacks.h \
	src/shim/casper.c \
	src/shim/counted.h \
	src/shim/extensions.c \
	src/shim/fortran.c \
	src/shim/host.c src/shim/host.h \
	src/shim/imports.c src/shim/imports.h \
	src/shim/init.c \
	src/shim/libraries.c src/shim/libraries.h \
	src/shim/lifetime.c src/shim/lifetime.h \
	src/shim/operations.c \
	src/shim/passage.c src/shim/passage.h \
	src/shim/process_sets.c \
	src/shim/requests.c \
	src/shim/synchronisation.c \
	src/shim/version.c \
	src/shim/watch.h \
	src/shim/window_queries.c \
	src/shim/windows.c \
	src/shim/world.c src/shim/world.h \
	src/win/access.c src/win/access.h \
	src/win/apply.c src/win/apply.h \
	src/win/arena.c src/win/arena.h \
	src/win/attachment.c src/win/attachment.h \
	src/win/cgroup.c src/win/cgroup.h \
	src/win/control.h \
	src/win/copy.h \
	src/win/counters.c src/win/counters.h \
	src/win/create.c src/win/create.h \
	src/win/cursor.c src/win/cursor.h \
	src/win/datatype.c src/win/datatype.h \
	src/win/element.c src/win/element.h \
	src/win/eligible.c src/win/eligible.h \
	src/win/extents.c src/win/extents.h \
	src/win/flatten.c src/win/flatten.h \
	src/win/headroom.c src/win/headroom.h \
	src/win/heap.c src/win/heap.h \
	src/win/hints.c src/win/hints.h \
	src/win/keeper.c src/win/keeper.h \
	src/win/latch.h \
	src/win/layout.c src/win/layout.h \
	src/win/ledger.c src/win/ledger.h \
	src/win/meeting.c src/win/meeting.h \
	src/win/mesh.c \
	src/win/notice.c src/win/notice.h \
	src/win/predefined.c src/win/predefined.h \
	src/win/protocol.c src/win/protocol.h \
	src/win/reduction.c \
	src/win/region.c src/win/region.h \
	src/win/roster.c src/win/roster.h \
	src/win/round.c src/win/round.h \
	src/win/staging.c src/win/staging.h \
	src/win/turnstile.h \
	src/win/view.c src/win/view.h \
	src/win/window.h
