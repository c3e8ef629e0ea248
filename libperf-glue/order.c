// SPDX-License-Identifier: GPL-2.0-only
#include "libperf-glue/order.h"
#include "libperf-glue/timeline.h"
#include "libperf-glue/window.h"

struct order {
	struct header *header;
	struct input *input;
	const struct order_ops *ops;
	void *ctx;
	struct window window;
	struct timeline timeline;

	struct stream_pos scout;
	u64 round_end; /* of the last round that the scout passed */
	u64 safe_end; /* of the round before that */

	struct stream_pos delivery;
	u64 now; /* the latest time delivered */
	u64 round_time; /* that, at the end of the last round */
};

static int order__parse_change(struct order *order, const struct record *record,
			       struct sideband *change)
{
	int ret = sideband__parse(change, &order->header->events, record);

	if (ret < 0)
		return input__damaged(order->input, record->offset,
				      "a record of type %u is too short", record->type);
	if (!events__are_timed(&order->header->events))
		change->time = record->offset;
	return ret;
}

static int order__scout_record(struct order *order, const struct record *record)
{
	struct sideband change;
	int ret;

	if (record->type == PERF_RECORD_FINISHED_ROUND) {
		order->safe_end = order->round_end;
		order->round_end = order->scout.offset;
		return 0;
	}
	if (record->type >= PERF_RECORD_USER_TYPE_START)
		return header__absorb(order->header, record);

	ret = order__parse_change(order, record, &change);
	return ret > 0 ? timeline__add(&order->timeline, &change) : ret;
}

/* On failure the scout stays before the record at fault. */
static int order__scout(struct order *order, struct cursor bytes)
{
	struct record record;
	int ret;

	while ((ret = record__next(&record, &bytes, &order->scout)) > 0) {
		if (likely(record.type == PERF_RECORD_SAMPLE))
			continue;
		ret = order__scout_record(order, &record);
		if (ret) {
			order->scout = (struct stream_pos){ .offset = record.offset };
			return ret;
		}
	}
	if (!order->scout.payload_left && cursor__u64(&bytes) == PERF_MAGIC)
		return diag__fail(order->input->diag, EBADMSG,
				  "%s: another recording starts at offset %" PRIu64
				  "; give each its own -i",
				  order->input->name, order->scout.offset);
	if (ret)
		return input__damaged(order->input, order->scout.offset,
				      "a record has an impossible size or type");
	return 0;
}

static int order__advance_time(struct order *order, u64 time)
{
	const struct sideband *change;

	while (unlikely(change = timeline__due(&order->timeline, time))) {
		int err = order->ops->change(order->ctx, change);

		if (err)
			return err;
		timeline__remove_first(&order->timeline);
	}
	order->now = max(order->now, time);
	return 0;
}

static void order__end_round(struct order *order)
{
	order->ops->settle(order->ctx, order->round_time);
	order->round_time = order->now;
}

static int order__deliver_sample(struct order *order, const struct record *record)
{
	struct events *events = &order->header->events;
	const struct event *event = events__of_sample(events, record);
	struct sample sample;

	if (unlikely(!event)) {
		input__note(order->input, FINDING_UNKNOWN_EVENT, record->offset);
		return order->ops->record(order->ctx, record, NULL);
	}
	if (unlikely(!sample__parse(&sample, event, record)))
		return input__damaged(order->input, record->offset,
				      "a sample does not fit in its %zu bytes", record->size);
	if (!events__are_timed(events))
		sample.time = record->offset;
	else if (!(event->attr.sample_type & PERF_SAMPLE_TIME))
		sample.time = order->now;

	return order__advance_time(order, sample.time) ?:
		order->ops->record(order->ctx, record, &sample);
}

static int order__deliver_other(struct order *order, const struct record *record)
{
	struct sideband change;
	int ret = order__parse_change(order, record, &change);

	/* Time must move on without samples too, or the changes would pile up. */
	if (ret > 0)
		ret = order__advance_time(order, change.time);
	if (record->type == PERF_RECORD_FINISHED_ROUND)
		order__end_round(order);
	return ret ?: order->ops->record(order->ctx, record, NULL);
}

static int order__deliver_block(struct order *order, u64 end)
{
	u64 start = order->delivery.offset;
	struct record record;
	struct cursor bytes;
	int err;

	err = window__advance(&order->window, start, &bytes);
	while (!err && order->delivery.offset < end &&
	       record__next(&record, &bytes, &order->delivery) > 0) {
		if (likely(record.type == PERF_RECORD_SAMPLE))
			err = order__deliver_sample(order, &record);
		else
			err = order__deliver_other(order, &record);
	}
	order->ops->flush(order->ctx, order->delivery.offset);

	if (!err && order->delivery.offset == start)
		return input__damaged(order->input, start, "the file changed while it was read");
	return err;
}

static int order__deliver(struct order *order, u64 end)
{
	int err = 0;

	while (!err && order->delivery.offset < end)
		err = order__deliver_block(order, end);
	return err;
}

/* Memory is short, so the older half of what waits is taken for a finished round. */
static int order__force_round(struct order *order)
{
	u64 waiting = order->scout.offset - order->delivery.offset;
	int err = order__deliver(order, order->delivery.offset + (waiting + 1) / 2);
	struct cursor unused;

	if (events__are_timed(&order->header->events))
		input__note(order->input, FINDING_ORDER_OVERFLOW, order->delivery.offset);
	order__end_round(order);
	return err ?: window__advance(&order->window, order->delivery.offset, &unused);
}

static int order__make_room(struct order *order)
{
	int err = order__deliver(order, order->safe_end);

	if (!err &&
	    (window__is_full(&order->window) || order->timeline.size > MAX_PENDING_SIDEBAND))
		err = order__force_round(order);
	return err;
}

static int order__read_all(struct order *order)
{
	struct cursor bytes;
	ssize_t got;
	int err = 0;

	while (!err && (got = window__extend(&order->window, order->scout.offset, &bytes)) > 0) {
		err = order__scout(order, bytes);
		if (err)
			return order__deliver(order, order->scout.offset) ?: err;
		err = order__make_room(order);
	}
	if (err)
		return err;
	err = order__deliver(order, order->scout.offset) ?: (int)got;
	if (err)
		return err;

	if (!bytes.left && !order->scout.payload_left && !order->header->unfinished)
		return 0;
	/* A finished file knows its size, so there the record's own size must be wrong. */
	if (order->header->data_end != UINT64_MAX)
		return input__damaged(order->input, order->scout.offset,
				      "a record runs past the end of the data");
	input__note(order->input, FINDING_CUT_SHORT, order->scout.offset);
	return 0;
}

int order__run(struct header *header, const struct order_ops *ops, void *ctx)
{
	struct order order = {
		.header = header,
		.input = header->input,
		.ops = ops,
		.ctx = ctx,
		.scout.offset = header->data_start,
		.delivery.offset = header->data_start,
	};
	int err;

	err = window__init(&order.window, order.input, header->data_start, header->data_end) ?:
		order__read_all(&order);
	timeline__exit(&order.timeline);
	window__exit(&order.window);
	return err;
}
