// SPDX-License-Identifier: GPL-2.0
/* Up to four functions of one card that share an RDMA device, after mlx5/core/lag/lag.c. */
#include <linux/delay.h>
#include <linux/rtnetlink.h>

#include "simhca.h"

/* For the firmware commands between the old devices and the new one. */
#define LAG_SETUP_MS 500

/* The physical function of that number on the same card, or NULL. */
struct function *lag_member(struct function *f, int index)
{
	struct function *other;

	list_for_each_entry(other, &functions, node)
		if (!other->physfn && other->domain == f->domain && other->bus == f->bus &&
		    other->devfn == PCI_DEVFN(PCI_SLOT(f->devfn), index))
			return other;
	return NULL;
}

/* mlx5_lag_check_prereq(): VFs need switchdev mode, and all functions must be in the same mode. */
static bool may_merge(struct function **members, int count)
{
	struct function *vf;
	int i;

	for (i = 0; i < count; i++) {
		list_for_each_entry(vf, &functions, node)
			if (vf->physfn == members[i] && !members[i]->switchdev)
				return false;
		if (!members[i]->switchdev != !members[0]->switchdev)
			return false;
	}
	return true;
}

/* mlx5_handle_changeupper_event(): all of these and no others, in a mode that the hardware has. */
static bool are_bonded(struct function **members, int count)
{
	enum netdev_lag_tx_type type = members[0]->lag_tx_type;
	struct net_device *master, *slave;
	struct list_head *iter;
	int slaves = 0, ours = 0, i;

	if (!members[0]->links[0].netdev)
		return false;
	rtnl_lock();
	master = netdev_master_upper_dev_get(members[0]->links[0].netdev);
	if (master && netif_is_lag_master(master))
		netdev_for_each_lower_dev(master, slave, iter) {
			slaves++;
			for (i = 0; i < count; i++)
				ours += slave == members[i]->links[0].netdev;
		}
	rtnl_unlock();
	return slaves == count && ours == count &&
	       (type == NETDEV_LAG_TX_TYPE_ACTIVEBACKUP || type == NETDEV_LAG_TX_TYPE_HASH);
}

/* While the functions are merged only the first has a device, and making that can fail. */
int lag_attach(struct function *f)
{
	if (!f->lag_active)
		return hca_attach(f, f->name);
	return hca_attach(f, PCI_FUNC(f->devfn) == 0 && !f->lag_fails ? "mlx5_bond_%d" : NULL);
}

/* mlx5_do_bond() */
static void do_bond(struct function *first)
{
	struct function *members[MAX_LAG_FUNCTIONS];
	int count = 0, i;
	bool merge;

	while (count < MAX_LAG_FUNCTIONS && (members[count] = lag_member(first, count)))
		count++;
	if (count < 2)
		return;
	merge = (first->multiport || are_bonded(members, count)) && may_merge(members, count);
	if (merge == first->lag_active)
		return;

	for (i = 0; i < count; i++)
		hca_detach(members[i]);
	msleep(LAG_SETUP_MS);
	first->lag_functions = count;
	for (i = 0; i < count; i++) {
		members[i]->lag_active = merge;
		first->uplink_down[i] = members[i]->links[0].down;
	}
	for (i = 0; i < count; i++)
		if (members[i]->wants_hca)
			lag_attach(members[i]);
}

static void update_all(struct work_struct *work)
{
	struct function *f;

	kernel_param_lock(THIS_MODULE);
	list_for_each_entry(f, &functions, node)
		if (PCI_FUNC(f->devfn) == 0 && !f->physfn && f->pdev->vendor == PCI_VENDOR_ID_MELLANOX)
			do_bond(f);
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
