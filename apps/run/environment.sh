# shellcheck shell=bash
# The environment of the job's processes, and the script that sets it up in each.

# In a job that another has started, that one's files are not ours to write.
drop_outer_files() {
    local name
    for name in WRAITH_REPORT WRAITH_SUMMARY WRAITH_TRACE; do
        [[ ${WRAITH_LAUNCH-} != *":${!name-}:"* ]] || unset "$name"
    done
    # Nor is its layout ours, and srun would pass that on.
    unset WRAITH_LAUNCH MPI_LOCALRANKID MPI_LOCALNRANKS OMPI_COMM_WORLD_LOCAL_{RANK,SIZE}
}

# As after `module load wraith`. The launcher and a plain run are to go without it.
drop_preloaded_wraith() {
    local entry entries others=''
    [[ ${LD_PRELOAD-} == *wraith* ]] || return 0
    IFS=': ' read -ra entries <<<"$LD_PRELOAD"
    for entry in "${entries[@]}"; do
        [[ ${entry##*/} == @(libwraith.so*|wraith-plain.so|) ]] || others+=${others:+:}$entry
    done
    LD_PRELOAD=$others
    [[ $others ]] || unset LD_PRELOAD
}

# Open MPI gives other hosts only the variables that are named, and srun may give none. Those that
# the launcher does set in a process stay as they are.
pass_variables() {
    local name
    for name in $(compgen -e); do
        case $name in
        WRAITH_* | CSP_* | ARMCI_* | LD_PRELOAD) ;;
        OMP_* | GOMP_* | KMP_* | OPENBLAS_* | GOTO_* | MKL_* | BLIS_*) ;;
        *) continue ;;
        esac
        printf %s "[ \"\${$name+set}\" ] || export $name=$(quote "${!name}"); "
    done
}

# What each process runs. As a single word it is safe from the launcher, which would otherwise act
# on arguments such as ':' and '--mca'; and the launcher itself never loads the library. Wraith goes
# last in LD_PRELOAD, where a profiler expects MPI to be, unless MPI itself is preloaded.
process_script() {
    local preload ours=$library files="\$WRAITH_REPORT:\$WRAITH_SUMMARY:\$WRAITH_TRACE"
    local name as_seen='' command=("${program[@]}")
    for name in PMI_{FD,ID,RANK,SIZE} PMIX_RANK OMPI_COMM_WORLD_SIZE SLURM_{PROCID,STEP_ID}; do
        as_seen+=",$name=\$$name"
    done
    ((processes == ranks)) || command=("$helpers/wraith-guard" "$(find_scancel)" "${program[@]}")
    ! $plain || ours=$helpers/wraith-plain.so
    if [[ ${LD_PRELOAD-} =~ libmpi(ch|_abi)?\.so ]]; then
        preload=" LD_PRELOAD=$(quote "$ours")\"\${LD_PRELOAD:+:\$LD_PRELOAD}\""
    else
        preload=" LD_PRELOAD=\"\${LD_PRELOAD:+\$LD_PRELOAD:}\"$(quote "$ours")"
    fi
    pass_variables
    # By this the library knows how many ranks are due, and which jobs are nested (src/job/launch.h).
    printf '%sexport %s%s; export WRAITH_LAUNCH="%s"; exec %s\n' "$binding_script" "${settings[*]}" \
        "$preload" "$ranks:$processes:$process_number:\$\$:$as_seen:$files:" "$(quote "${command[@]}")"
}
