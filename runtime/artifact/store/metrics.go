package store

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	requests                           *prometheus.CounterVec
	stored                             *prometheus.GaugeVec
	received, sent, collected, damaged prometheus.Counter
}

// newMetrics registers nothing if r is nil.
func newMetrics(r prometheus.Registerer, quota int64) *metrics {
	with := promauto.With(r)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	with.NewGauge(prometheus.GaugeOpts{Name: "unirvqa_store_quota_bytes", Help: "Bytes that each namespace may keep."}).Set(float64(quota))
	return &metrics{
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "unirvqa_store_requests_total", Help: "Requests, by operation and status code.",
		}, []string{"operation", "code"}),
		stored: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "unirvqa_store_used_bytes", Help: "Bytes counted against a namespace's quota.",
		}, []string{"namespace_uid"}),
		received:  counter("unirvqa_store_received_bytes_total", "Bytes of request bodies."),
		sent:      counter("unirvqa_store_sent_bytes_total", "Bytes of reply bodies."),
		collected: counter("unirvqa_store_collected_bytes_total", "Bytes removed because nothing used them."),
		damaged:   counter("unirvqa_store_damaged_objects_total", "Objects dropped because they no longer matched their digest."),
	}
}
