# shellcheck shell=bash
# What node.sh writes for a new node: certificates, configuration, the pause image and volumes.

write_certificates() {
	local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30)
	"${new[@]}" -subj /CN=local-ca -keyout "$STATE/ca.key" -out "$STATE/ca.crt"
	"${new[@]}" -subj /O=system:masters/CN=admin -keyout "$STATE/admin.key" -out "$STATE/admin.crt" \
		-CA "$STATE/ca.crt" -CAkey "$STATE/ca.key" \
		-addext basicConstraints=CA:FALSE \
		-addext extendedKeyUsage=serverAuth,clientAuth \
		-addext "subjectAltName=IP:127.0.0.1,IP:$NODE_IP"
	openssl genrsa -out "$STATE/service-account.key" 2048
} >"$LOGS/openssl.log" 2>&1

write_configuration() {
	cat >"$STATE/kubeconfig" <<-END
		apiVersion: v1
		kind: Config
		clusters: [{name: local, cluster: {server: "https://127.0.0.1:6443", certificate-authority: ca.crt}}]
		users: [{name: admin, user: {client-certificate: admin.crt, client-key: admin.key}}]
		contexts: [{name: local, context: {cluster: local, user: admin}}]
		current-context: local
	END

	cat >"$STATE/containerd.toml" <<-END
		version = 2
		[plugins."io.containerd.internal.v1.opt"]
		path = "$STATE/opt"
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "$PAUSE_IMAGE"
		# Never lower an OOM score: that takes CAP_SYS_RESOURCE, which root may lack.
		restrict_oom_score_adj = true
		disable_apparmor = true
		[plugins."io.containerd.grpc.v1.cri".cni]
		bin_dir = "$CNI_BIN"
		conf_dir = "$STATE/cni"
	END

	mkdir "$STATE/cni"
	cat >"$STATE/cni/pods.conflist" <<-END
		{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
		  "type": "bridge", "bridge": "pods0", "isGateway": true,
		  "ipam": {"type": "host-local", "subnet": "$POD_CIDR", "routes": [{"dst": "$NODE_IP/32"}]}}]}
	END

	cat >"$STATE/kubelet.yaml" <<-END
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		authentication: {x509: {clientCAFile: $STATE/ca.crt}}
		containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
		volumePluginDir: $STATE/volume-plugins
		cgroupDriver: cgroupfs
		cgroupRoot: /$NAME
		failCgroupV1: false
		failSwapOn: false
		oomScoreAdj: 0
		maxOpenFiles: $(ulimit -Hn)
		makeIPTablesUtilChains: false
		resolvConf: ""
		# Images cannot be pulled again, so keep them however full the disk is.
		imageGCHighThresholdPercent: 100
		evictionHard: {memory.available: 100Mi, nodefs.available: 100Mi}
	END
}

# Every pod has a "pause" container, which holds its namespaces and does nothing.
build_pause_image() (
	mkdir "$STATE/pause"
	cd "$STATE/pause"
	cat >pause.go <<-END
		package main

		import ("os"; "os/signal"; "syscall")

		func main() {
		  stop := make(chan os.Signal, 1)
		  signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM)
		  <-stop
		}
	END
	CGO_ENABLED=0 GO111MODULE=off GOTOOLCHAIN=local go build -o pause pause.go
	chmod 755 pause
	tar -cf layer.tar pause
	cat >config.json <<-END
		{"os": "linux", "architecture": "$(go env GOARCH)",
		 "config": {"Entrypoint": ["/pause"], "User": "65535:65535"},
		 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum layer.tar | cut -d' ' -f1)"]}}
	END
	echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$PAUSE_IMAGE\"], \"Layers\": [\"layer.tar\"]}]" >manifest.json
	tar -cf image.tar manifest.json config.json layer.tar
)

# There is no provisioner, and fsGroup does not apply to a hostPath.
create_volumes() {
	local n
	mkdir "$STATE/volumes"
	for n in {1..8}; do
		mkdir -m 777 "$STATE/volumes/$n"
		cat <<-END
			---
			apiVersion: v1
			kind: PersistentVolume
			metadata: {name: local-$n}
			spec: {capacity: {storage: 100Gi}, accessModes: [ReadWriteOnce, ReadWriteMany], hostPath: {path: $STATE/volumes/$n}}
		END
	done | kube create -f - >/dev/null
}
