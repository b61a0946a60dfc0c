# shellcheck shell=bash
# What the batch system has given the job: `hosts`, and in `slots` the tasks of each, if it says.

# Slurm writes 30,2 or 32(x4),16. Within a job step they may be those of fewer nodes.
read_slurm_slots() {
    local run runs i
    IFS=, read -ra runs <<<"${SLURM_TASKS_PER_NODE-}"
    for run in "${runs[@]}"; do
        [[ $run =~ ^(0|[1-9][0-9]{0,5})(\(x([1-9][0-9]{0,5})\))?$ ]] ||
            die "cannot read SLURM_TASKS_PER_NODE='$SLURM_TASKS_PER_NODE'. Use -n and --hosts."
        for ((i = 0; i < ${BASH_REMATCH[3]:-1}; i++)); do
            slots+=("${BASH_REMATCH[1]}")
        done
    done
    ((${#slots[@]} == ${#hosts[@]})) || slots=()
}

read_slurm_job() {
    local names
    names=$(scontrol show hostnames "$SLURM_JOB_NODELIST") || names=''
    [[ $names ]] || die "scontrol cannot list the nodes '$SLURM_JOB_NODELIST'. Use --hosts."
    mapfile -t hosts <<<"$names"
    read_slurm_slots
    batch_system=Slurm
}

# read_host_file SYSTEM FILE, which names a host once for each of its slots.
read_host_file() {
    local lines host count
    lines=$(awk '{ sub(/\r$/, "") } NF && !count[$1]++ { order[++n] = $1 }
        END { for (i = 1; i <= n; i++) print order[i], count[order[i]] }' <"$2") || lines=''
    [[ $lines ]] || die "cannot read any host from the job's file '$2'. Use --hosts."
    while read -r host count; do
        hosts+=("$host") slots+=("$count")
    done <<<"$lines"
    batch_system=$1
}

read_allocation() {
    local count
    if [[ ${SLURM_JOB_NODELIST-} ]]; then
        read_slurm_job
    elif [[ ${PBS_NODEFILE-} ]]; then
        read_host_file PBS "$PBS_NODEFILE"
    elif [[ ${LSB_DJOB_HOSTFILE-} ]]; then
        read_host_file LSF "$LSB_DJOB_HOSTFILE"
    fi
    for count in "${slots[@]}"; do
        allocated=$((allocated + count))
    done
}
