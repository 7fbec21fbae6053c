// Package cluster holds the tests that run Sluice's images and manifests on a real Kubernetes cluster, and node.sh,
// which starts one. They build only with the tag "cluster": run them with just kubernetes-test.
package cluster
