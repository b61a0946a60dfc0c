#include "thread/file_pointer.h"

static MPI_Count measure_and_free(MPI_Datatype type)
{
    MPI_Count size;
    int integers, addresses, types, combiner;
    PMPI_Type_size_x(type, &size);
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        PMPI_Type_free(&type);
    return size;
}

struct file_pointer file_pointer_read(MPI_File file)
{
    struct file_pointer pointer = {.file = file};
    MPI_Datatype element, pattern;
    char representation[MPI_MAX_DATAREP_STRING];
    if (PMPI_File_get_view(file, &(MPI_Offset){0}, &element, &pattern, representation))
        return pointer;
    MPI_Count element_size = measure_and_free(element);
    if (measure_and_free(pattern) > 0 && !PMPI_File_get_position(file, &pointer.position))
        pointer.element_size = element_size;
    return pointer;
}

MPI_Offset file_pointer_advance(struct file_pointer *pointer, MPI_Count count, MPI_Datatype type)
{
    MPI_Offset before = pointer->position;
    MPI_Count size;
    PMPI_Type_size_x(type, &size);
    if (pointer->element_size)
        pointer->position += count * size / pointer->element_size;
    return before;
}

void file_pointer_write(const struct file_pointer *pointer)
{
    if (pointer->element_size)
        PMPI_File_seek(pointer->file, pointer->position, MPI_SEEK_SET);
}
