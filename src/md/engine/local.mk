md_sources +=
