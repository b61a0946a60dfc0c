libwraith_la_SOURCES += \
	src/coll/coll_vote.c src/coll/coll_vote.h \
	src/coll/mesh.c \
	src/coll/node_coll.c src/coll/node_coll.h \
	src/coll/reduction.c \
	src/coll/round.c src/coll/round.h
