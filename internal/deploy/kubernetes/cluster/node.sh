#!/usr/bin/env bash
# A real, throw-away, single-node Kubernetes for tests. It needs root, but no
# network, registry, Docker or systemd.
#
#   node.sh up DIR               start; returns when pods can run
#   node.sh load DIR IMAGE.tar   import a docker-archive or OCI archive
#   node.sh run DIR COMMAND...   run a command in the node's network, with KUBECONFIG set
#   node.sh down DIR             stop; delete all state but DIR/logs
#
# Programs expected on PATH, and the packages that give them:
#   conda-forge  kubernetes-server   kube-apiserver, kube-controller-manager, kube-scheduler
#                kubernetes-node     kubelet
#                kubernetes-client   kubectl
#                etcd                etcd
#   Debian       containerd          containerd, containerd-shim-runc-v2, ctr
#                runc, openssl       runc, openssl
#                iproute2            ip
#                util-linux, mount   nsenter, unshare, setsid, mount
#                containernetworking-plugins   (in $CNI_BIN, default /usr/lib/cni)
#   Go           go                  builds the pause image
# Tested with Kubernetes 1.34.3, etcd 3.4.16, containerd 1.6.20 and runc 1.1.5
# on Debian 12 with hybrid cgroups v1. Pure cgroups v2 is not supported.
#
# The cluster has its own network namespace (no route out), mount namespace,
# PID namespace and top-level cgroup. So:
#   - Nothing can be pulled. Load images as localhost/NAME:TAG, with any tag but latest.
#   - Claims get one of eight folders under DIR, each only once.
#   - There are no Services and no DNS. Pods reach a server started with "run" at 10.200.0.1.
#   - /run, /var/lib and /var/log are private to the node: keep DIR, the
#     programs and hostPath volumes elsewhere.
#   - Every component uses one administrator certificate. For tests only.
set -euo pipefail

readonly NODE_IP=10.200.0.1
readonly POD_CIDR=10.201.0.0/24
readonly PAUSE_IMAGE=localhost/pause:local
readonly CNI_BIN=${CNI_BIN:-/usr/lib/cni}

# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/node-files.sh"

die() { echo "node.sh: $*" >&2; exit 1; }

usage() {
	echo "usage: $0 up DIR | down DIR | load DIR IMAGE.tar | run DIR COMMAND..." >&2
	exit 2
}

# wait_for WHAT COMMAND...: retry COMMAND for up to 90 seconds.
wait_for() {
	local what=$1 deadline=$((SECONDS + 90))
	shift
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || die "timed out waiting for $what; see $LOGS"
		sleep 0.3
	done
}

# Print the PID of the node's init process, or fail if it is not running.
# Checking its network namespace guards against a PID that has been reused.
init_pid() {
	local pid
	pid=$(cat "$STATE/init.pid" 2>/dev/null) &&
		[[ /proc/$pid/ns/net -ef $NETNS ]] && echo "$pid"
}

require_up() { init_pid >/dev/null || die "no cluster is running in $DIR"; }

# Run a command inside the node, without the caller's proxy or other settings.
in_node() {
	local pid
	pid=$(init_pid) || return
	setsid --wait nsenter --target "$pid" --net --mount --pid \
		env -i PATH="$PATH" HOME="$STATE" "$@"
}

# start PROGRAM ARGS...: run a daemon inside the node.
start() {
	# shellcheck disable=SC2016 # expanded by the inner shell
	in_node sh -c '"$@" &' sh "$@" </dev/null >"$LOGS/$1.log" 2>&1
}

# A client joins only the network namespace, so it sees the caller's files.
as_client() {
	nsenter --net="$NETNS" env -u HTTPS_PROXY -u https_proxy \
		KUBECONFIG="$STATE/kubeconfig" KUBECACHEDIR="$STATE/kubectl-cache" "$@"
}

kube() { as_client kubectl "$@"; }

import_image() { in_node ctr --namespace k8s.io images import - <"$1"; }

preflight() {
	local program
	for program in etcd kube-apiserver kube-controller-manager kube-scheduler kubelet \
		kubectl containerd containerd-shim-runc-v2 ctr runc ip nsenter unshare setsid openssl go; do
		type -P "$program" >/dev/null || die "$program is not on PATH; see the header of $0"
	done
	[[ -x $CNI_BIN/bridge ]] || die "no CNI plugins in $CNI_BIN; set CNI_BIN"
	[[ -d /sys/fs/cgroup/memory ]] || die "cgroups v1 is required"
	[[ ! $DIR/ =~ ^/(run|var/lib|var/log)/ ]] || die "DIR cannot be under /run, /var/lib or /var/log"
	[[ $DIR =~ ^[[:alnum:]/._-]+$ ]] || die "DIR may hold only letters, digits and / . _ -"
	[[ ! -e $STATE && ! -e $NETNS ]] || die "$DIR is in use; run down first"
}

create_network() {
	ip netns add "$NAME"
	ip -n "$NAME" link set lo up
	# Both ends stay inside: the pair only gives the node an address.
	ip -n "$NAME" link add node0 type veth peer name node1
	ip -n "$NAME" address add "$NODE_IP/24" dev node0
	ip -n "$NAME" link set node0 up
	ip -n "$NAME" link set node1 up
}

# The kubelet wants its cgroup root to exist in every hierarchy.
create_cgroups() {
	local hierarchy file
	for hierarchy in /sys/fs/cgroup/*/; do
		mkdir -p "$hierarchy$NAME"
	done
	for file in cpuset.cpus cpuset.mems; do
		cat "/sys/fs/cgroup/cpuset/$file" >"/sys/fs/cgroup/cpuset/$NAME/$file"
	done
}

# PID 1 of the node. When it dies, the kernel ends every daemon and pod and
# drops every mount that they made.
node_init() {
	local state=$1 host_pid dir setting file
	read -r host_pid _ </proc/self/stat # still the host's /proc
	mount -t proc proc /proc

	# The kubelet and containerd hard-code paths under these.
	for dir in /run /var/lib /var/log; do
		mkdir -p "$state/root$dir"
		mount --no-mtab --bind "$state/root$dir" "$dir"
	done

	# The kubelet overwrites these machine-wide settings unless they already
	# have its values, so give it private copies that do.
	for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 \
		kernel/panic_on_oops=1 kernel/keys/root_maxkeys=1000000 \
		kernel/keys/root_maxbytes=25000000; do
		file=$state/root/sysctl/${setting%=*}
		mkdir -p "${file%/*}"
		echo "${setting#*=}" >"$file"
		mount --bind "$file" "/proc/sys/${setting%=*}"
	done

	mount --make-rshared / # with pods only: unshare has cut the tie to the host
	echo "$host_pid" >"$state/init.pid"
	while :; do sleep 3600 & wait; done # reap orphans
}

start_node() {
	# Not "ip netns exec": that remounts /sys and hides /sys/fs/cgroup.
	setsid --fork nsenter --net="$NETNS" unshare --mount --propagation private --pid --fork \
		bash -ec "$(declare -f node_init); node_init \"\$1\"" node-init "$STATE" \
		</dev/null >"$LOGS/init.log" 2>&1
	wait_for "the node's namespaces" init_pid
}

node_is_schedulable() {
	[[ $(kube get node local -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}') == True ]]
}

up() {
	preflight
	mkdir -p "$LOGS"
	mkdir -m 700 "$STATE"
	touch "$MARKER"
	trap down EXIT # leave nothing half started

	create_network
	create_cgroups
	write_certificates
	write_configuration
	start_node

	start etcd --data-dir /var/lib/etcd \
		--listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
		--listen-peer-urls http://127.0.0.1:2380
	start containerd --config "$STATE/containerd.toml"
	start kube-apiserver --etcd-servers http://127.0.0.1:2379 \
		--bind-address 127.0.0.1 --advertise-address "$NODE_IP" \
		--service-cluster-ip-range 10.202.0.0/24 --authorization-mode RBAC \
		--client-ca-file "$STATE/ca.crt" \
		--tls-cert-file "$STATE/admin.crt" --tls-private-key-file "$STATE/admin.key" \
		--kubelet-client-certificate "$STATE/admin.crt" --kubelet-client-key "$STATE/admin.key" \
		--kubelet-preferred-address-types InternalIP \
		--service-account-issuer local \
		--service-account-key-file "$STATE/service-account.key" \
		--service-account-signing-key-file "$STATE/service-account.key"

	build_pause_image
	wait_for containerd in_node ctr version
	import_image "$STATE/pause/image.tar" >/dev/null
	wait_for "the API server" kube get --raw /readyz

	local client=(--kubeconfig "$STATE/kubeconfig")
	start kube-controller-manager "${client[@]}" --leader-elect=false --secure-port 0 \
		--root-ca-file "$STATE/ca.crt" --flex-volume-plugin-dir "$STATE/volume-plugins" \
		--service-account-private-key-file "$STATE/service-account.key"
	start kube-scheduler "${client[@]}" --leader-elect=false --secure-port 0
	start kubelet "${client[@]}" --config "$STATE/kubelet.yaml" \
		--hostname-override local --node-ip "$NODE_IP"

	create_volumes
	wait_for "the node" node_is_schedulable
	wait_for "the default service account" kube get serviceaccount default
	trap - EXIT
	echo "Kubernetes is up in $DIR after $SECONDS s"
}

remove_cgroups() {
	local hierarchy
	for hierarchy in /sys/fs/cgroup/*/"$NAME"; do
		[[ ! -d $hierarchy ]] || find "$hierarchy" -depth -type d -delete || return
	done
}

down() {
	local pid
	[[ -e $MARKER ]] || return 0
	if pid=$(init_pid); then
		kill -KILL "$pid"
		wait_for "the node to stop" test ! -e "/proc/$pid"
	fi
	wait_for "the cgroups to empty" remove_cgroups
	[[ ! -e $NETNS ]] || ip netns delete "$NAME"
	rm -rf --one-file-system "$STATE"
}

(($# >= 2)) || usage
((EUID == 0)) || die "must run as root"
action=$1
DIR=$(realpath -m -- "$2")
shift 2
STATE=$DIR/state
MARKER=$STATE/.sluice-node # down deletes only a folder that up made
LOGS=$DIR/logs
NAME=k8s-$(sha256sum <<<"$DIR" | cut -c1-8) # of the network namespace and the cgroup
NETNS=/run/netns/$NAME

case $action:$# in
up:0) up ;;
down:0) down ;;
load:1) require_up; import_image "$1" ;;
run:[1-9]*) require_up; as_client "$@" ;;
*) usage ;;
esac
