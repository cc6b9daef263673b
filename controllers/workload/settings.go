// Package workload builds the pods, Jobs and Deployments of the operator's
// kinds, and reads their state. It is pure: nothing here calls a cluster.
package workload

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"
)

// MaxCABundleBytes bounds the CA bundle, which travels in a pod's annotation.
const MaxCABundleBytes = 128 << 10

// Settings are chosen at install time, and apply to every pod and Job.
type Settings struct {
	// Image holds the unirvqa program. GPUImage replaces it in pods with GPUs.
	Image            string            `json:"image,omitempty"`
	GPUImage         string            `json:"gpuImage,omitempty"`
	ImagePullPolicy  corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
	ImagePullSecrets []string          `json:"imagePullSecrets,omitempty"`

	StoreURL string `json:"storeURL"`
	// GatewayURL leads each Endpoint's status.url.
	GatewayURL string `json:"gatewayURL"`
	// GatewayKey is the public key with which pods check the gateway's tickets.
	GatewayKey string `json:"-"`

	Proxy Proxy `json:"proxy,omitzero"`
	// CABundle holds PEM certificates to trust besides the image's own.
	CABundle     string `json:"caBundle,omitempty"`
	HubMirror    string `json:"hubMirror,omitempty"`
	OTLPEndpoint string `json:"otlpEndpoint,omitempty"`

	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// FSGroup is given to pods that write to a claim. Nil leaves it to the cluster.
	FSGroup *int64 `json:"fsGroup,omitempty"`
}

// Proxy holds the values of HTTP_PROXY, HTTPS_PROXY and NO_PROXY.
type Proxy struct {
	HTTP    string `json:"http,omitempty"`
	HTTPS   string `json:"https,omitempty"`
	NoProxy string `json:"noProxy,omitempty"`
}

// ParseSettings reads and checks settings in YAML. The addresses default to
// those of the Services in the operator's namespace.
func ParseSettings(data []byte, namespace string) (Settings, error) {
	s := Settings{StoreURL: "http://unirvqa-store." + namespace + ".svc", GatewayURL: "http://unirvqa-gateway." + namespace + ".svc"}
	if err := yaml.UnmarshalStrict(data, &s); err != nil {
		return s, err
	}
	s.GatewayURL = strings.TrimRight(s.GatewayURL, "/")
	errs := []error{
		checkURL("storeURL", s.StoreURL),
		checkURL("gatewayURL", s.GatewayURL),
		metavalidation.ValidateLabels(s.Labels, field.NewPath("labels")).ToAggregate(),
		apivalidation.ValidateAnnotations(s.Annotations, field.NewPath("annotations")).ToAggregate(),
	}
	if s.HubMirror != "" {
		errs = append(errs, checkURL("hubMirror", s.HubMirror))
	}
	if s.OTLPEndpoint != "" {
		errs = append(errs, checkURL("otlpEndpoint", s.OTLPEndpoint))
	}
	if len(s.CABundle) > MaxCABundleBytes {
		errs = append(errs, fmt.Errorf("caBundle has %d bytes; the limit is %d, and public authorities need not be listed", len(s.CABundle), MaxCABundleBytes))
	} else if s.CABundle != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(s.CABundle)) {
		errs = append(errs, errors.New("caBundle holds no PEM certificate"))
	}
	return s, errors.Join(errs...)
}

func checkURL(name, value string) error {
	if u, err := url.Parse(value); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Errorf("%s is %q; give an http or https address", name, value)
	}
	return nil
}
