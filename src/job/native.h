/* The MPI library beneath us: which one it is, and where we must work round it or follow it. */
#ifndef JOB_NATIVE_H
#define JOB_NATIVE_H

#include <stdbool.h>

struct native {
    bool is_open_mpi; /* and is otherwise of MPICH's family */
    int major, minor; /* 0 if it does not say, as a vendor's build of MPICH may not */

    bool is_intel, has_draft_abi, has_draft_fortran_types; /* see draft_abi.h */

    bool needs_aligned_bases, must_not_allocate; /* for windows that pass through */
    bool windows_need_their_comm;
    bool must_name_source;                       /* of a receive */
    bool takes_any_datatype, frees_open_windows; /* erroneous calls that it carries out */
    bool raises_on_world; /* the error of any request, but not that of a blocking call */
    bool ends_rma_requests_early;
    bool queues_new_comms; /* behind an MPI_Comm_idup that other ranks have not called yet */
    bool can_restart;      /* after MPI_Finalize */
    bool runs_callbacks_in_session; /* those of MPI_COMM_SELF, at MPI_Finalize */
    bool must_test_file_requests;   /* or collective ones do not move */
    bool needs_serialized_level;    /* before a second thread may call it, in turn */
    int fortran_key_shift;          /* from C's numbers for the predefined keys */
    const char *local_process_variable, *local_size_variable; /* of its launcher */
};

extern struct native native;

/* Fills `native`, once, from the library that is loaded. MPI need not have started. */
void native_identify(void);

/* Finds out about those drafts, once MPI has started. */
void native_identify_abi(void);

#endif
