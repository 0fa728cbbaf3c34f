#!/usr/bin/env bash
# Runs a command beside a private one-node Slurm, for testing. Needs root, and Debian's slurm-wlm,
# munge and iproute2. The cluster has a network of its own with nothing but loopback, touches no
# system configuration, and ends with the command.
set -euo pipefail
if (($# == 0)); then
  echo "usage: $0 COMMAND [ARGUMENTS ...]" >&2
  exit 2
fi
[[ $1 == --inside-namespaces ]] ||
  exec unshare --net --uts --pid --mount-proc --kill-child "$0" --inside-namespaces "$@"
shift

hostname localhost
ip link set lo up
# Slurm's lookups ask for the address families in use, among which 127.0.0.1 does not count.
ip address add 127.0.0.2/8 dev lo
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
chmod 755 "$state"
mkdir "$state/controller" "$state/node"

mungekey --create --keyfile="$state/munge.key"
munged --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
  --pid-file="$state/munge.pid" --log-file="$state/munge.log" --seed-file="$state/munge.seed"

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=mgc
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
# A requeued job waits until its credential has expired.
AuthInfo=socket=$state/munge.socket,cred_expire=5
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=$(awk '/MemTotal/ {print int($2 / 1024)}' /proc/meminfo)
PartitionName=main Nodes=localhost Default=YES
END
slurmctld
slurmd -N localhost

for ((tries = 0; ; tries++)); do
  [[ $(sinfo --noheader --format=%T) == idle ]] && break
  if ((tries == 60)); then
    echo "error: Slurm did not start." >&2
    tail "$state"/*.log >&2
    exit 3
  fi
  sleep 0.5
done
"$@"
