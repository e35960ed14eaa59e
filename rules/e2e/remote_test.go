//go:build bazel

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// startServer runs a program until the test ends, and waits until it is ready.
func startServer(t *testing.T, ready func() bool, program string, args ...string) {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	command := exec.Command(program, args...)
	command.Stdout = output
	command.Stderr = output
	check(t, command.Start())
	t.Cleanup(func() {
		check(t, command.Process.Kill())
		_ = command.Wait() // reports the kill
		check(t, output.Close())
	})
	for deadline := time.Now().Add(5 * time.Minute); !ready(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s did not start:\n%s", program, read(t, output.Name()))
		}
	}
}

// startRemoteExecutor returns the flags that run every action on a new justbuild server.
func startRemoteExecutor(t *testing.T) []string {
	dir := t.TempDir()
	var info struct{ Port int }
	infoFile := filepath.Join(dir, "info.json")
	startServer(t, func() bool {
		data, err := os.ReadFile(infoFile)
		return err == nil && json.Unmarshal(data, &info) == nil
	}, "justbuild", "execute", "--compatible", "-i", "127.0.0.1", "--info-file", infoFile, "--local-build-root",
		filepath.Join(dir, "state"))
	return []string{
		fmt.Sprintf("--remote_executor=grpc://127.0.0.1:%d", info.Port), "--remote_instance_name=main",
		"--spawn_strategy=remote", "--remote_download_outputs=all", "--remote_timeout=600",
	}
}

// startRemoteCache returns the flag that stores results in a new nginx server.
func startRemoteCache(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := listener.Addr().String()
	check(t, listener.Close())

	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"),
		fmt.Appendf(nil, `daemon off; master_process off; pid pid; events {}
http {
  access_log off;
  client_body_temp_path body; proxy_temp_path temp; fastcgi_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
  server { listen %s; root data; dav_methods PUT; create_full_put_path on; client_max_body_size 0; }
}`, address), 0o644))
	startServer(t, func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	}, "nginx", "-p", dir, "-c", "nginx.conf")
	return "--remote_cache=http://" + address
}

func TestEveryStrategyGivesTheSameBytes(t *testing.T) {
	for _, strategy := range []struct {
		name    string
		flags   []string
		runners []string // any one of them
	}{
		{"worker", []string{"--jobs=16"}, []string{"worker"}},
		{"one job", []string{"--jobs=1", "--noworker_multiplex", "--compilation_mode=opt"}, []string{"worker"}},
		{"sandboxed worker with path mapping", []string{
			"--worker_sandboxing", "--experimental_worker_multiplex_sandboxing", "--experimental_worker_cancellation",
			"--experimental_output_paths=strip",
		}, []string{"worker"}},
		{"sandbox", []string{"--spawn_strategy=sandboxed"}, []string{"linux-sandbox", "processwrapper-sandbox"}},
		{"remote", startRemoteExecutor(t), []string{"remote"}},
	} {
		t.Run(strategy.name, func(t *testing.T) {
			shared.run(t, "clean")
			got := runners(shared.with(strategy.flags...).spawns(t, "test", "//app:all"), "CubinCompile")
			got = slices.DeleteFunc(got, func(runner string) bool { return runner == "remote cache hit" })
			if len(got) != 1 || !slices.Contains(strategy.runners, got[0]) {
				t.Errorf("compiled by %q, want one of %q", got, strategy.runners)
			}
			wantSameOutputs(t, shared)
		})
	}
}

func TestSecondCheckoutHitsTheRemoteCache(t *testing.T) {
	cache := startRemoteCache(t)
	shared.run(t, "clean")
	shared.with(cache).run(t, "test", "//app:all")

	second := consumer(t, "7", map[string]string{"MODULE.bazel": moduleFile(localOverride(), prebuiltTag())})
	spawns := second.with(cache).spawns(t, "test", "//app:all")
	for _, mnemonic := range []string{"CubinFrontend", "CubinCompile", "TestRunner"} {
		if len(runners(spawns, mnemonic)) == 0 {
			t.Errorf("no %s action was looked up", mnemonic)
		}
	}
	for _, s := range spawns {
		if !s.CacheHit {
			t.Errorf("%s of %s missed the cache", s.Mnemonic, s.TargetLabel)
		}
	}
	wantSameOutputs(t, second)

	// nvcc, left alone, puts the source's folder into symbols and line tables.
	for _, w := range []*workspace{shared, second} {
		w.withSDK().run(t, "build", "//app:lines")
	}
	for _, name := range []string{"app/lines.cubin", "app/lines.manifest.json"} {
		if read(t, shared.bin(name)) != read(t, second.bin(name)) {
			t.Errorf("with nvcc, %s depends on the checkout", name)
		}
	}
}
