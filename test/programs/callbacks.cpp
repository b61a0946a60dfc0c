// Callbacks made through the C++ bindings. Each says whether it was given the world.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static int say(const char *what, const MPI::Comm &comm)
{
    bool is_world = static_cast<MPI_Comm>(comm) == MPI_COMM_WORLD;
    dprintf(STDOUT_FILENO, "%s: %s\n", what, is_world ? "world" : "other");
    return MPI_SUCCESS;
}

static int on_copy(const MPI::Comm &comm, int, void *, void *in, void *out, bool &flag)
{
    *static_cast<void **>(out) = in;
    flag = true;
    return say("copy", comm);
}

static int on_delete(MPI::Comm &comm, int, void *, void *)
{
    return say("delete", comm);
}

static void on_error(MPI::Comm &comm, int *, ...)
{
    say("error", comm);
}

int main()
{
    MPI::Init();
    int key = MPI::Comm::Create_keyval(on_copy, on_delete, nullptr);
    MPI::COMM_WORLD.Set_attr(key, &key);
    MPI::COMM_WORLD.Dup().Free();
    MPI::COMM_WORLD.Delete_attr(key);
    MPI::COMM_WORLD.Set_errhandler(MPI::Comm::Create_errhandler(on_error));
    MPI::COMM_WORLD.Call_errhandler(MPI_ERR_OTHER);
    MPI::Finalize();
}
