/* Preloaded into MPICH on separate hosts.
 *
 * MPICH 4.0 flushes each of UCX's connections in MPI_Finalize. Over TCP a flush needs an answer,
 * which a peer that has finished its own never gives, so jobs hang there, with or without Wraith.
 * A barrier follows and UCX then closes the connections itself, so the flush can be left out. */
#include <stddef.h>

void *ucp_disconnect_nb(void *endpoint)
{
    (void)endpoint;
    return NULL;
}
