# shellcheck shell=bash
# Each launcher's way of being told how many processes go on which host.

# Sets `launcher` to its words, `launcher_kind`, and `process_number` to what a shell that it has
# started expands to that number.
identify_launcher() {
    local path about=''
    read -ra launcher <<<"$launcher_command"
    path=$(type -P -- "${launcher[0]}") || $dry_run ||
        die "cannot find the launcher ${launcher[0]}. Name one with --launcher." 127
    if [[ ${launcher[0]##*/} == srun ]]; then
        launcher_kind=srun
    elif [[ $path == */pals/* ]]; then
        launcher_kind=pals
    else
        [[ ! $path ]] || about=$("$path" --version 2>&1 </dev/null) || true
        case $about in
        *'Intel(R) MPI'*) launcher_kind=intel ;;
        *HYDRA*) launcher_kind=hydra ;;
        *'Open MPI'* | *OpenRTE* | *PRRTE*) launcher_kind=openmpi ;;
        *) [[ $mpi_family == openmpi ]] && launcher_kind=openmpi || launcher_kind=hydra ;;
        esac
    fi
    case $launcher_kind in
    srun) process_number=\$SLURM_PROCID && choose_slurm_pmi ;;
    pals) process_number=\$PALS_RANKID ;;
    openmpi) process_number=\$OMPI_COMM_WORLD_RANK ;;
    *) process_number="\${PMI_RANK:-\$PMI_ID}" ;;
    esac
}

# each_host SEPARATOR COUNT... prints a line for each host with its count.
each_host() {
    local i numbers=("${@:2}")
    for i in "${!hosts[@]}"; do
        printf '%s\n' "${hosts[i]}$1${numbers[i]}"
    done
}

with_commas() {
    local IFS=,
    printf %s "$*"
}

# Sets `host_file` to the path of a file that has this text, and ends with the job.
make_host_file() {
    local descriptor=9
    host_lines=$1
    if ! $dry_run; then
        open_nameless descriptor
        printf '%s\n' "$1" >&"$descriptor"
    fi
    host_file=/dev/fd/$descriptor
}

# The functions below take TOTAL COUNT..., and add to `launch`. If there are ghosts among those
# processes they turn the launcher's binding off, unless the user has asked for one.

add_hydra_options() {
    local list
    list=$(each_host : "${@:2}")
    ((!simulated)) || launch+=(-launcher fork)
    launch+=(-hosts "${list//$'\n'/,}" "${launcher_args[@]}" -n "$1" "$helpers/wraith-keeper")
}

# In a batch job it would otherwise place the processes as the job's options say.
add_intel_options() {
    make_host_file "$(each_host : "${@:2}")"
    # Given a machine file, it would reach the nodes by ssh.
    [[ ! ${SLURM_JOB_NODELIST-} || ${I_MPI_HYDRA_BOOTSTRAP-} || ${hosts[0]} == localhost ]] ||
        launch=(I_MPI_HYDRA_BOOTSTRAP=slurm "${launch[@]}")
    launch=(env I_MPI_JOB_RESPECT_PROCESS_PLACEMENT=0 "${launch[@]}")
    (($1 == ranks)) || launch+=(-genv I_MPI_PIN 0)
    launch+=(-machinefile "$host_file" "${launcher_args[@]}" -n "$1")
}

add_openmpi_options() {
    local list words="${launcher[*]} ${launcher_args[*]}"
    list=$(each_host : "${@:2}")
    launch+=(--host "${list//$'\n'/,}" --oversubscribe)
    (($1 == ranks)) || [[ ${words,,} == *@(-bind-to|:pe=)* ]] || launch+=(--bind-to none)
    launch+=("${launcher_args[@]}")
    # Without a count it fills the slots too, but binds by another rule.
    (($1 == ranks && !ranks_asked)) || launch+=(-n "$1")
}

# It would otherwise copy /bin/sh to the nodes.
add_pals_options() {
    launch+=(--hosts "$(with_commas "${hosts[@]}")" --ppn "$2" --no-transfer)
    (($1 == ranks)) || [[ "${launcher[*]} ${launcher_args[*]}" == *--cpu-bind* ]] ||
        launch+=(--cpu-bind none)
    launch+=("${launcher_args[@]}" -n "$1")
}

# begin_launch TOTAL COUNT... sets `launch` to all of the command but what the processes run.
begin_launch() {
    launch=("${launcher[@]}")
    "add_${launcher_kind}_options" "$@"
}
