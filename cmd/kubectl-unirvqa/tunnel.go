package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// tunnel reaches the gateway's Service as kubectl port-forward does, and finds
// another pod when one goes. The API server's proxy would not do: it drops a request's token.
type tunnel struct {
	*cluster
	namespace, service string

	mu    sync.Mutex
	local string
	stop  context.CancelFunc
	ended chan struct{} // nil before the first forward
}

func (t *tunnel) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	local, err := t.address(ctx)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, network, local)
}

// address gives the local end, and starts to forward if nothing does.
func (t *tunnel) address(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended != nil {
		select {
		case <-t.ended:
		default:
			return t.local, nil
		}
	}
	if err := t.forward(ctx); err != nil {
		return "", fmt.Errorf("the gateway has no address outside the cluster, and forwarding a port to it failed: %w\n"+
			"if it has one, give --gateway URL", err)
	}
	return t.local, nil
}

func (t *tunnel) forward(ctx context.Context) error {
	pod, port, err := t.readyPod(ctx)
	if err != nil {
		return err
	}
	dialer, err := t.dialer(pod)
	if err != nil {
		return err
	}
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	ready, ended := make(chan struct{}), make(chan struct{})
	forwarder, err := portforward.NewOnAddressesForStreamingWithContext(lasting, dialer, []string{"127.0.0.1"}, []string{fmt.Sprint(":", port)}, ready, io.Discard, io.Discard)
	if err != nil {
		stop()
		return err
	}
	var failure error
	go func() {
		defer stop()
		failure = forwarder.ForwardPorts()
		close(ended)
	}()
	select {
	case <-ctx.Done():
		stop()
		return ctx.Err()
	case <-ended:
		return failure
	case <-ready:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		stop()
		return err
	}
	t.local, t.stop, t.ended = net.JoinHostPort("127.0.0.1", strconv.Itoa(int(ports[0].Local))), stop, ended
	return nil
}

func (t *tunnel) readyPod(ctx context.Context) (name string, port int32, err error) {
	var service corev1.Service
	if err := t.Get(ctx, client.ObjectKey{Namespace: t.namespace, Name: t.service}, &service); err != nil {
		return "", 0, err
	}
	var pods corev1.PodList
	if err := t.List(ctx, &pods, client.InNamespace(t.namespace), client.MatchingLabels(service.Spec.Selector)); err != nil {
		return "", 0, err
	}
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}) {
			continue
		}
		for _, container := range pod.Spec.Containers {
			for _, p := range container.Ports {
				if slices.ContainsFunc(service.Spec.Ports, func(s corev1.ServicePort) bool {
					return s.TargetPort.String() == p.Name || s.TargetPort.IntVal == p.ContainerPort
				}) {
					return pod.Name, p.ContainerPort, nil
				}
			}
		}
	}
	return "", 0, errors.New("no pod of the gateway is ready")
}

// dialer tries WebSockets and then SPDY, as kubectl does.
func (t *tunnel) dialer(pod string) (httpstream.Dialer, error) {
	core, err := corev1client.NewForConfig(t.config)
	if err != nil {
		return nil, err
	}
	url := core.RESTClient().Post().Namespace(t.namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, t.config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(t.config)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	return portforward.NewFallbackDialerForStreaming(websocket, plain, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}), nil
}

func (t *tunnel) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended != nil {
		t.stop()
		<-t.ended
	}
}
