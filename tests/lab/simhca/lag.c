// SPDX-License-Identifier: GPL-2.0
/* Two functions of one card that share an RDMA device, after mlx5/core/lag/lag.c. */
#include <linux/delay.h>
#include <linux/rtnetlink.h>

#include "simhca.h"

/* For the firmware commands between the old devices and the new one. */
#define LAG_SETUP_MS 500

static struct function *partner_of(struct function *f)
{
	struct function *other;

	if (f->physfn || f->pdev->vendor != PCI_VENDOR_ID_MELLANOX || PCI_FUNC(f->devfn) > 1)
		return NULL;
	list_for_each_entry(other, &functions, node)
		if (!other->physfn && other->domain == f->domain && other->bus == f->bus &&
		    other->devfn == (f->devfn ^ 1))
			return other;
	return NULL;
}

/* mlx5_lag_check_prereq(): VFs need switchdev mode, and both functions must be in the same mode. */
static bool may_merge(struct function *first, struct function *second)
{
	struct function *vf;

	list_for_each_entry(vf, &functions, node)
		if ((vf->physfn == first || vf->physfn == second) && !first->switchdev)
			return false;
	return !first->switchdev == !second->switchdev;
}

/* mlx5_handle_changeupper_event(): these two and no others, in a mode that the hardware has. */
static bool are_bonded(struct function *first, struct function *second)
{
	struct net_device *a = first->links[0].netdev, *b = second->links[0].netdev, *master, *slave;
	struct list_head *iter;
	int slaves = 0;

	if (!a || !b)
		return false;
	rtnl_lock();
	master = netdev_master_upper_dev_get(a);
	if (master && netif_is_lag_master(master) && master == netdev_master_upper_dev_get(b))
		netdev_for_each_lower_dev(master, slave, iter)
			slaves++;
	rtnl_unlock();
	return slaves == 2 &&
	       (first->lag_tx_type == NETDEV_LAG_TX_TYPE_ACTIVEBACKUP || first->lag_tx_type == NETDEV_LAG_TX_TYPE_HASH);
}

/* While the functions are merged only the first has a device, and making that can fail. */
int lag_attach(struct function *f)
{
	if (!f->lag_active)
		return hca_attach(f, f->name);
	return hca_attach(f, PCI_FUNC(f->devfn) == 0 && !f->lag_fails ? "mlx5_bond_%d" : NULL);
}

/* mlx5_do_bond() */
static void do_bond(struct function *first, struct function *second)
{
	bool merge = (first->multiport || are_bonded(first, second)) && may_merge(first, second);

	if (merge == first->lag_active)
		return;
	hca_detach(first);
	hca_detach(second);
	msleep(LAG_SETUP_MS);
	first->lag_active = second->lag_active = merge;
	if (first->wants_hca)
		lag_attach(first);
	if (second->wants_hca)
		lag_attach(second);
}

static void update_all(struct work_struct *work)
{
	struct function *f;

	kernel_param_lock(THIS_MODULE);
	list_for_each_entry(f, &functions, node)
		if (PCI_FUNC(f->devfn) == 0 && partner_of(f))
			do_bond(f, partner_of(f));
	kernel_param_unlock(THIS_MODULE);
}

static DECLARE_WORK(update, update_all);

void lag_update(void)
{
	queue_work(system_long_wq, &update);
}

static int on_netdev_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(data);
	struct netdev_notifier_changeupper_info *info = data;
	struct netdev_lag_upper_info *lag;

	if (event != NETDEV_CHANGEUPPER || !hca_owns_netdev(netdev) || !netif_is_lag_master(info->upper_dev))
		return NOTIFY_DONE;
	lag = info->linking ? info->upper_info : NULL;
	if (lag)
		(*(struct function **)netdev_priv(netdev))->lag_tx_type = lag->tx_type;
	lag_update();
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = on_netdev_event };

int lag_init(void)
{
	return register_netdevice_notifier(&notifier);
}

void lag_exit(void)
{
	unregister_netdevice_notifier(&notifier);
	cancel_work_sync(&update);
}
