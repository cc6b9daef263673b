package controllers

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"unirvqa.io/unirvqa/api/v1alpha1"
)

var (
	conditionMetric = prometheus.NewDesc("unirvqa_condition",
		"1 if an object's condition is true, and 0 if it is not.", []string{"kind", "namespace", "name", "type"}, nil)
	ageMetric = prometheus.NewDesc("unirvqa_index_age_seconds",
		"Time since a knowledge base's index was built.", []string{"namespace", "name"}, nil)
	passagesMetric = prometheus.NewDesc("unirvqa_index_passages",
		"Passages in a knowledge base's index.", []string{"namespace", "name"}, nil)
)

// statusMetrics reads the cache at each scrape, so a deleted object leaves no series.
type statusMetrics struct{ *operator }

// exportMetrics registers them on the leader alone, so that no series is doubled.
func (o *operator) exportMetrics(mgr manager.Manager) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		collector := statusMetrics{o}
		if err := o.Metrics.Register(collector); err != nil {
			return err
		}
		defer o.Metrics.Unregister(collector)
		<-ctx.Done()
		return nil
	}))
}

func (statusMetrics) Describe(out chan<- *prometheus.Desc) {
	out <- conditionMetric
	out <- ageMetric
	out <- passagesMetric
}

func (m statusMetrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var (
		models    v1alpha1.UniRVQAModelList
		bases     v1alpha1.KnowledgeBaseList
		endpoints v1alpha1.EndpointList
	)
	m.neighbours(ctx, metav1.NamespaceAll, &models)
	m.neighbours(ctx, metav1.NamespaceAll, &bases)
	m.neighbours(ctx, metav1.NamespaceAll, &endpoints)

	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	conditions := func(kind string, obj object) {
		for _, c := range obj.SharedStatus().Conditions {
			value := 0.0
			if c.Status == metav1.ConditionTrue {
				value = 1
			}
			gauge(conditionMetric, value, kind, obj.GetNamespace(), obj.GetName(), c.Type)
		}
	}
	for i := range models.Items {
		conditions("UniRVQAModel", &models.Items[i])
	}
	for i := range endpoints.Items {
		conditions("Endpoint", &endpoints.Items[i])
	}
	for i := range bases.Items {
		kb := &bases.Items[i]
		conditions("KnowledgeBase", kb)
		if len(kb.Status.Indexes) > 0 {
			x := kb.Status.Indexes[0]
			gauge(ageMetric, time.Since(x.BuiltAt.Time).Seconds(), kb.Namespace, kb.Name)
			gauge(passagesMetric, float64(x.Passages), kb.Namespace, kb.Name)
		}
	}
}
