package metrics

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/store"
)

const (
	readTimeout = 5 * time.Second
	// A reading is used again for this many times as long as it took, so that scrapes, which anyone
	// may make, take a small share of one connection at most.
	restPerRead = 10
	maxRest     = 5 * time.Second
)

var (
	upDesc       = prometheus.NewDesc("yesonce_database_up", "Whether this process could read the database.", nil, nil)
	actionsDesc  = prometheus.NewDesc("yesonce_actions", "Actions that have not ended.", []string{"state"}, nil)
	oldestDesc   = prometheus.NewDesc("yesonce_oldest_action_age_seconds", "The longest that an action has been in this state.", []string{"state"}, nil)
	pausesDesc   = prometheus.NewDesc("yesonce_pauses", "Pauses in force, for one agent or for all.", nil, nil)
	gapDesc      = prometheus.NewDesc("yesonce_history_gap", "Whether a gap in the database's history is in this state.", []string{"state"}, nil)
	eventsDesc   = prometheus.NewDesc("yesonce_events_total", "Events in the audit log.", nil, nil)
	unsignedDesc = prometheus.NewDesc("yesonce_unsigned_events", "Events that no checkpoint covers yet.", nil, nil)
	lagDesc      = prometheus.NewDesc("yesonce_signing_lag_seconds", "The age of the oldest event that no checkpoint covers.", nil, nil)
	delayDesc    = prometheus.NewDesc("yesonce_dispatch_delay_seconds", "From the yes to the start, over the latest actions.", []string{"percentile"}, nil)
	durationDesc = prometheus.NewDesc("yesonce_dispatch_duration_seconds", "From the start to the outcome, over the latest actions.", []string{"percentile"}, nil)

	quantiles = []float64{0.5, 0.9, 0.99}
)

// database collects the figures that every process shares.
type database struct {
	store *store.Store

	mu      sync.Mutex
	reading []prometheus.Metric
	until   time.Time
}

func (d *database) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{upDesc, actionsDesc, oldestDesc, pausesDesc, gapDesc, eventsDesc, unsignedDesc, lagDesc, delayDesc, durationDesc} {
		out <- desc
	}
}

func (d *database) Collect(out chan<- prometheus.Metric) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if began := time.Now(); !began.Before(d.until) {
		var err error
		// Without the database its figures are left out: zeros would say that all is well.
		if d.reading, err = d.read(); err != nil {
			d.reading = []prometheus.Metric{gauge(upDesc, 0)}
		}
		d.until = time.Now().Add(min(restPerRead*time.Since(began), maxRest))
	}
	for _, metric := range d.reading {
		out <- metric
	}
}

func (d *database) read() ([]prometheus.Metric, error) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	queues, errQueues := d.store.Queues(ctx)
	pauses, errPauses := d.store.Pauses(ctx)
	logSize, errSize := d.store.LogSize(ctx)
	lag, errLag := d.store.SigningLag(ctx)
	times, errTimes := d.store.DispatchTimes(ctx, quantiles)
	gap, errGap := d.store.Gap(ctx)
	if err := errors.Join(errQueues, errPauses, errSize, errLag, errTimes, errGap); err != nil {
		return nil, err
	}
	reading := append(slices.Concat(queueGauges(queues), gapGauges(gap)), gauge(upDesc, 1), gauge(pausesDesc, float64(len(pauses))),
		gauge(unsignedDesc, float64(lag.Events)), gauge(lagDesc, lag.Age.Seconds()),
		prometheus.MustNewConstMetric(eventsDesc, prometheus.CounterValue, float64(logSize)))
	for i := range times.Delay {
		percentile := strconv.FormatFloat(100*quantiles[i], 'f', 0, 64)
		reading = append(reading, gauge(delayDesc, times.Delay[i], percentile), gauge(durationDesc, times.Duration[i], percentile))
	}
	return reading, nil
}

func queueGauges(queues []store.Queue) []prometheus.Metric {
	byState := map[action.State]store.Queue{}
	for _, queue := range queues {
		byState[queue.State] = queue
	}
	var gauges []prometheus.Metric
	for _, state := range action.States {
		if queue := byState[state]; !state.Ended() {
			gauges = append(gauges, gauge(actionsDesc, float64(queue.Count), string(state)), gauge(oldestDesc, queue.OldestSeconds, string(state)))
		}
	}
	return gauges
}

func gapGauges(gap *action.Gap) []prometheus.Metric {
	var asking, open float64
	if gap != nil && gap.Asking {
		asking = 1
	} else if gap != nil {
		open = 1
	}
	return []prometheus.Metric{gauge(gapDesc, asking, "asking"), gauge(gapDesc, open, "open")}
}

func gauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}
