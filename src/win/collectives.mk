libwraith_la_SOURCES += \
	src/coll/coll_vote.c src/coll/coll_vote.h \
	src/target/coll_state.h \
	src/coll/node_coll.c src/coll/node_coll.h \
	src/coll/mesh.c \
	src/coll/reduction.c \
	src/coll/round.c src/coll/round.h
