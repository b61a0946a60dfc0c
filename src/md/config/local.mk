md_sources += \
	src/md/config/action.h \
	src/md/config/commands.c src/md/config/commands.h \
	src/md/config/configuration.c src/md/config/configuration.h \
	src/md/config/force_commands.c \
	src/md/config/keywords.c src/md/config/keywords.h \
	src/md/config/other_keywords.c \
	src/md/config/script.c src/md/config/script.h \
	src/md/config/units.c src/md/config/units.h \
	src/md/config/validate.c src/md/config/validate.h \
	src/md/config/validate_forces.c \
	src/md/config/validate_inputs.c \
	src/md/config/values.h
