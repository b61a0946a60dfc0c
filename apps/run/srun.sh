# shellcheck shell=bash
# Job steps of Slurm.

# Sets `slurm_pmi` to srun's interface to the MPI library, if that is known. With none, each task
# would be a job of one rank.
choose_slurm_pmi() {
    local configuration option='.* --mpi[= ]([^ ]+)' default=$'\nMpiDefault *= *([^ \n]+)'
    slurm_pmi=${SLURM_MPI_TYPE-}
    [[ ! " ${launcher[*]} ${launcher_args[*]}" =~ $option ]] || slurm_pmi=${BASH_REMATCH[1]}
    [[ ! $slurm_pmi ]] || return 0
    configuration=$(scontrol show config 2>/dev/null) || true
    [[ ! $'\n'$configuration =~ $default ]] || slurm_pmi=${BASH_REMATCH[1]}
    [[ $slurm_pmi == @(none|\(null\)) ]] || return 0
    [[ $mpi_family == openmpi ]] && slurm_pmi=pmix || slurm_pmi=pmi2
    launcher+=("--mpi=$slurm_pmi")
}

# Prints nothing for another launcher, whose job may run within a step that is not its own.
find_scancel() {
    local srun
    [[ $launcher_kind == srun ]] && srun=$(type -P -- "${launcher[0]}") || return 0
    PATH=${srun%/*}:$PATH type -P scancel || echo scancel
}

# Prints the distribution that srun would take, such as cyclic:block.
slurm_distribution() {
    local word last='' found=${SLURM_DISTRIBUTION-}
    for word in "${launcher[@]}" "${launcher_args[@]}"; do
        [[ $last != @(-m|--dist*([a-z])) ]] || found=$word
        [[ $word != @(-m|--dist*([a-z])=)?* ]] || found=${word#@(-m|--dist*([a-z])=)}
        last=$word
    done
    printf %s "${found:-block}"
}

# We count the ranks of each node in a row, with its ghosts behind them.
deals_in_blocks() {
    [[ $launcher_kind != srun || $(slurm_distribution) == @(block|\*)* ]] ||
        ((${#hosts[@]} < 2 || ranks <= ${#hosts[@]}))
}

# Whether srun, left to itself, starts these processes, and the ranks' numbers are as we count them.
is_slurms_own_layout() {
    [[ $batch_system == Slurm ]] && (($1 == ranks && ranks == allocated)) &&
        { ((processes == ranks)) || deals_in_blocks; }
}

are_equal() {
    local number
    for number; do
        ((number == $1)) || return 1
    done
}

# Whether srun, with the options in `launch`, starts so many tasks on each host in turn.
lands_as() {
    local line i task=0 numbers=("$@") found=()
    ! $dry_run && [[ ${SLURM_JOB_NODELIST-} ]] || return 0
    ! { [[ $batch_system ]] && are_equal "$@" && are_equal "${slots[@]}"; } || return 0
    while IFS= read -r line; do
        [[ ! $line =~ wraith-task\ ([0-9]+)\ ([^ ]+)\; ]] || found[BASH_REMATCH[1]]=${BASH_REMATCH[2]}
    done < <("${launch[@]}" --output=all /bin/sh -c "echo \"wraith-task $process_number \$SLURMD_NODENAME;\"" \
        </dev/null 2>/dev/null)
    for i in "${!hosts[@]}"; do
        for ((; numbers[i] > 0; numbers[i]--, task++)); do
            [[ ${found[task]-${hosts[i]}} == "${hosts[i]}" ]] || return 1
        done
    done
}

# Only the arbitrary distribution can say how many tasks each node gets. It is the last resort,
# because Slurm's PMI-2 then tells MPI that no two tasks share a node.
add_srun_options() {
    local i
    launch+=("${launcher_args[@]}" "--ntasks=$1")
    # It would want a CPU of the job for each ghost.
    for i in "${!launch[@]}"; do
        [[ ${launch[i]} != --exact ]] || (($1 == ranks)) || unset 'launch[i]'
    done
    ! is_slurms_own_layout "$1" || return 0
    launch=(env -u SLURM_NTASKS_PER_NODE "${launch[@]}")
    (($1 == ranks && (!allocated || ranks <= allocated))) || launch+=(--overcommit)
    (($1 == ranks)) || launch+=(--cpu-bind=none)
    if [[ ${hosts[0]} == localhost ]]; then
        launch+=(--nodes=1)
        return
    fi
    local common=("${launch[@]}") within
    within=$(slurm_distribution)
    within=${within#"${within%%[:,]*}"}
    local keeps_distribution=false
    ((processes > ranks)) || deals_in_blocks || keeps_distribution=true
    launch+=("--nodes=${#hosts[@]}")
    $keeps_distribution || launch+=("--distribution=block$within")
    ((${#hosts[@]} == ${#slots[@]})) || launch+=("--nodelist=$(with_commas "${hosts[@]}")")
    ! $keeps_distribution || return 0
    ! are_equal "${@:2}" || launch+=("--ntasks-per-node=$2")
    ! lands_as "${@:2}" || return 0

    (($1 < processes)) || [[ "${launch[*]} ${SLURM_MPI_TYPE-}" == *pmix* ]] ||
        warn "srun can lay these ranks out only in a way that may hide from MPI which share a node. Run as many ranks as the job has tasks, or use mpiexec."
    make_host_file "$(each_host '*' "${@:2}")"
    launch=("${common[@]}" --distribution=arbitrary "--nodelist=$host_file")
}
