-- Written by the released binary. Later releases must open it whole, so never regenerate it.
SET foreign_key_checks = 0, time_zone = '+00:00';
CREATE TABLE `mcp_log` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `timestamp` datetime NOT NULL DEFAULT current_timestamp(),
  `client_name` varchar(50) NOT NULL,
  `request` text NOT NULL,
  `status` enum('success','error','denied') NOT NULL,
  `duration_ms` int(11) NOT NULL DEFAULT 0,
  `error_message` text DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `mcp_log_timestamp` (`timestamp`),
  KEY `mcp_log_status` (`status`)
) ENGINE=InnoDB AUTO_INCREMENT=34 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_log` (`id`, `timestamp`, `client_name`, `request`, `status`, `duration_ms`, `error_message`) VALUES (1,'2027-01-02 12:34:49','mcp-tasks','plan_task','success',46,NULL),
(2,'2027-01-02 12:34:49','mcp-tasks','list_documents','success',2,NULL),
(3,'2027-01-02 12:34:49','mcp-tasks','analyze_task doc_id=plan-20270102-7b3fa262','success',5,NULL),
(4,'2027-01-02 12:34:49','mcp-tasks','split_tasks isOverwrite=false doc_id=plan-20270102-7b3fa262','success',6,NULL),
(5,'2027-01-02 12:34:49','mcp-tasks','tasks_create','success',4,NULL),
(6,'2027-01-02 12:34:49','mcp-tasks','tasks_create parent_task_id=2','success',3,NULL),
(7,'2027-01-02 12:34:49','mcp-tasks','tasks_create depends_on=[\"1\"]','success',3,NULL),
(8,'2027-01-02 12:34:49','mcp-tasks','tasks_create','success',2,NULL),
(9,'2027-01-02 12:34:49','mcp-tasks','tasks_status id=7 status=cancelled','success',3,NULL),
(10,'2027-01-02 12:34:49','mcp-tasks','tasks_assign id=1 assignee_type=claude','success',5,NULL),
(11,'2027-01-02 12:34:49','mcp-tasks','tasks_assign id=1 assignee_type=anthropic_api','success',3,NULL),
(12,'2027-01-02 12:34:49','mcp-tasks','tasks_status id=1 status=in_progress','success',7,NULL),
(13,'2027-01-02 12:34:49','mcp-tasks','tasks_result id=1 status=partial','success',3,NULL),
(14,'2027-01-02 12:34:49','mcp-tasks','tasks_status id=1 status=completed','success',5,NULL),
(15,'2027-01-02 12:34:50','mcp-tasks','tasks_result id=6','success',3,NULL),
(16,'2027-01-02 12:34:50','mcp-tasks','tasks_delete id=6','success',23,NULL),
(17,'2027-01-02 12:34:50','mcp-tasks','create_document doc_id=spec','success',2,NULL),
(18,'2027-01-02 12:34:50','mcp-tasks','edit_document doc_id=spec','success',2,NULL),
(19,'2027-01-02 12:34:50','mcp-tasks','clear_all_tasks confirm=true','success',17,NULL),
(20,'2027-01-02 12:34:50','mcp-tasks','tasks_restore backup=2','success',12,NULL),
(21,'2027-01-02 12:34:50','mcp-tasks','tasks_status id=5 status=in_progress','success',3,NULL),
(22,'2027-01-02 12:34:50','mcp-tasks','tasks_get id=1','success',3,NULL),
(23,'2027-01-02 12:34:50','mcp-tasks','tasks_get id=2','success',3,NULL),
(24,'2027-01-02 12:34:50','mcp-tasks','tasks_get id=3','success',3,NULL),
(25,'2027-01-02 12:34:50','mcp-tasks','tasks_get id=4','success',2,NULL),
(26,'2027-01-02 12:34:50','mcp-tasks','tasks_get id=5','success',3,NULL),
(27,'2027-01-02 12:34:50','mcp-tasks','tasks_get id=7','success',2,NULL),
(28,'2027-01-02 12:34:50','mcp-tasks','tasks_list','success',2,NULL),
(29,'2027-01-02 12:34:50','mcp-tasks','read_doc_contents doc_id=spec','success',1,NULL),
(30,'2027-01-02 12:34:50','mcp-tasks','read_doc_contents doc_id=plan-20270102-7b3fa262','success',1,NULL),
(31,'2027-01-02 12:34:50','mcp-tasks','list_documents','success',2,NULL),
(32,'2027-01-02 12:34:50','mcp-tasks','list_conversation_log','success',4,NULL),
(33,'2027-01-02 12:34:50','mcp-tasks','tasks_restore','success',2,NULL);
CREATE TABLE `mcp_task_backup_parts` (
  `backup_id` bigint(20) unsigned NOT NULL,
  `part` int(11) NOT NULL,
  `content` mediumblob NOT NULL,
  PRIMARY KEY (`backup_id`,`part`),
  CONSTRAINT `mcp_task_backup_parts_ibfk_1` FOREIGN KEY (`backup_id`) REFERENCES `mcp_task_backups` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_task_backup_parts` (`backup_id`, `part`, `content`) VALUES (1,0,0x7B22666F726D6174223A226D63702D7461736B73222C2276657273696F6E223A312C226F726967696E223A226536626639376665303661383131663261663634303266633030303030303031222C2270726F6A656374223A2264656661756C74222C22637265617465645F6174223A22323032372D30312D30325431323A33343A35302E3031353538335A222C227461736B73223A5B7B226964223A362C2275756964223A2233613564323562642D396361662D346136372D623736622D393938626332643161613337222C227469746C65223A22446F6F6D6564222C226465736372697074696F6E223A2264656C6574656420616C6F6E65222C2274797065223A2261695F7461736B222C22737461747573223A2270656E64696E67222C22637265617465645F6279223A226D63702D7461736B73222C22637265617465645F62795F74797065223A2268756D616E222C22706172656E745F7461736B5F6964223A6E756C6C2C226475655F64617465223A6E756C6C2C22637265617465645F6174223A22323032372D30312D30325431323A33343A34392E38363734355A222C22757064617465645F6174223A22323032372D30312D30325431323A33343A34392E38363734355A222C22636F6D706C657465645F6174223A6E756C6C2C226D65746164617461223A7B7D2C227072696F72697479223A322C226C6162656C73223A5B5D2C226E6F746573223A6E756C6C2C22766572696669636174696F6E5F6372697465726961223A6E756C6C2C2272656C617465645F66696C6573223A5B5D2C22646F635F6964223A6E756C6C7D5D2C22646570656E64656E63696573223A5B7B227461736B5F6964223A362C22646570656E64735F6F6E5F6964223A317D5D2C22726573756C7473223A5B7B226964223A332C227461736B5F6964223A362C2261737369676E6D656E745F6964223A6E756C6C2C226578656375746F72223A2278222C226578656375746F725F74797065223A22636C61756465222C226D6F64656C5F6E616D65223A6E756C6C2C2272657175657374223A6E756C6C2C22726573706F6E7365223A227370656E74222C22746F6B656E735F696E707574223A6E756C6C2C22746F6B656E735F6F7574707574223A6E756C6C2C22636F73745F757364223A312E352C22737461747573223A2273756363657373222C226572726F725F6D657373616765223A6E756C6C2C226475726174696F6E5F6D73223A6E756C6C2C22637265617465645F6174223A22323032372D30312D30325431323A33343A35305A227D5D7D),
(2,0,0x7B22666F726D6174223A226D63702D7461736B73222C2276657273696F6E223A312C226F726967696E223A226536626639376665303661383131663261663634303266633030303030303031222C2270726F6A656374223A2264656661756C74222C22637265617465645F6174223A22323032372D30312D30325431323A33343A35302E3038313935375A222C227461736B73223A5B7B226964223A322C2275756964223A2236353138666565372D363330622D346236612D616231342D663438366263373636366438222C227469746C65223A22436865636B6F7574222C226465736372697074696F6E223A2254616B65206120636F6465222C2274797065223A2261695F7461736B222C22737461747573223A2270656E64696E67222C22637265617465645F6279223A226D63702D7461736B73222C22637265617465645F62795F74797065223A2268756D616E222C22706172656E745F7461736B5F6964223A6E756C6C2C226475655F64617465223A6E756C6C2C22637265617465645F6174223A22323032372D30312D30325431323A33343A34392E3831303638335A222C22757064617465645F6174223A22323032372D30312D30325431323A33343A34392E3831303638335A222C22636F6D706C657465645F6174223A6E756C6C2C226D65746164617461223A7B7D2C227072696F72697479223A322C226C6162656C73223A5B5D2C226E6F746573223A6E756C6C2C22766572696669636174696F6E5F6372697465726961223A6E756C6C2C2272656C617465645F66696C6573223A5B5D2C22646F635F6964223A22706C616E2D32303237303130322D3762336661323632227D2C7B226964223A332C2275756964223A2263393530313231642D663230362D346633332D623531632D366335623530396263383563222C227469746C65223A22526566756E6473222C226465736372697074696F6E223A2247697665206974206261636B222C2274797065223A2261695F7461736B222C22737461747573223A2270656E64696E67222C22637265617465645F6279223A226D63702D7461736B73222C22637265617465645F62795F74797065223A2268756D616E222C22706172656E745F7461736B5F6964223A6E756C6C2C226475655F64617465223A6E756C6C2C22637265617465645F6174223A22323032372D30312D30325431323A33343A34392E3831303638335A222C22757064617465645F6174223A22323032372D30312D30325431323A33343A34392E3831303638335A222C22636F6D706C657465645F6174223A6E756C6C2C226D65746164617461223A7B7D2C227072696F72697479223A322C226C6162656C73223A5B5D2C226E6F746573223A6E756C6C2C22766572696669636174696F6E5F6372697465726961223A6E756C6C2C2272656C617465645F66696C6573223A5B5D2C22646F635F6964223A22706C616E2D32303237303130322D3762336661323632227D2C7B226964223A342C2275756964223A2261326433636364662D626538352D346131322D613264342D626238313737333337613961222C227469746C65223A2243686F6F736520612064657369676E222C226465736372697074696F6E223A6E756C6C2C2274797065223A2268756D616E5F7461736B222C22737461747573223A2270656E64696E67222C22637265617465645F6279223A226D63702D7461736B73222C22637265617465645F62795F74797065223A2268756D616E222C22706172656E745F7461736B5F6964223A6E756C6C2C226475655F64617465223A22323034352D30372D30315431303A30303A30305A222C22637265617465645F6174223A22323032372D30312D30325431323A33343A34392E3833323535325A222C22757064617465645F6174223A22323032372D30312D30325431323A33343A34392E3833323535325A222C22636F6D706C657465645F6174223A6E756C6C2C226D65746164617461223A7B7D2C227072696F72697479223A302C226C6162656C73223A5B2264657369676E222C22612C2062225D2C226E6F746573223A6E756C6C2C22766572696669636174696F6E5F6372697465726961223A6E756C6C2C2272656C617465645F66696C6573223A5B5D2C22646F635F6964223A6E756C6C7D2C7B226964223A352C2275756964223A2237623033313732652D363664652D343437632D613062642D303239623131646338373263222C227469746C65223A2256616C69646174652074686520636F6465222C226465736372697074696F6E223A6E756C6C2C2274797065223A2261695F7461736B222C22737461747573223A2270656E64696E67222C22637265617465645F6279223A226D63702D7461736B73222C22637265617465645F62795F74797065223A2268756D616E222C22706172656E745F7461736B5F6964223A322C226475655F64617465223A6E756C6C2C22637265617465645F6174223A22323032372D30312D30325431323A33343A34392E3835313433385A222C22757064617465645F6174223A22323032372D30312D30325431323A33343A34392E3835313433385A222C22636F6D706C657465645F6174223A6E756C6C2C226D65746164617461223A7B7D2C227072696F72697479223A322C226C6162656C73223A5B5D2C226E6F746573223A6E756C6C2C22766572696669636174696F6E5F6372697465726961223A6E756C6C2C2272656C617465645F66696C6573223A5B5D2C22646F635F6964223A6E756C6C7D2C7B226964223A372C2275756964223A2266353436336132662D376335302D343266322D396663382D393331353431363437396431222C227469746C65223A22476976656E207570222C226465736372697074696F6E223A6E756C6C2C2274797065223A2261695F7461736B222C22737461747573223A2263616E63656C6C6564222C22637265617465645F6279223A226D63702D7461736B73222C22637265617465645F62795F74797065223A2268756D616E222C22706172656E745F7461736B5F6964223A6E756C6C2C226475655F64617465223A6E756C6C2C22637265617465645F6174223A22323032372D30312D30325431323A33343A34392E3838323136385A222C22757064617465645F6174223A22323032372D30312D30325431323A33343A34392E3839383230325A222C22636F6D706C657465645F6174223A6E756C6C2C226D65746164617461223A7B7D2C227072696F72697479223A322C226C6162656C73223A5B5D2C226E6F746573223A6E756C6C2C22766572696669636174696F6E5F6372697465726961223A6E756C6C2C2272656C617465645F66696C6573223A5B5D2C22646F635F6964223A6E756C6C7D5D2C22646570656E64656E63696573223A5B7B227461736B5F6964223A322C22646570656E64735F6F6E5F6964223A317D2C7B227461736B5F6964223A332C22646570656E64735F6F6E5F6964223A327D5D7D);
CREATE TABLE `mcp_task_backups` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `project` varchar(100) NOT NULL,
  `created_at` datetime(6) NOT NULL,
  `created_by` varchar(255) NOT NULL,
  `reason` text NOT NULL,
  `tasks` int(11) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `mcp_task_backups` (`id`, `project`, `created_at`, `created_by`, `reason`, `tasks`) VALUES (1,'default','2027-01-02 12:34:50.015583','user (command line on vm, pid 31893)','delete #6 \"Doomed\"',1),
(2,'default','2027-01-02 12:34:50.081957','user (command line on vm, pid 31925)','clear',5);
CREATE TABLE `mcp_task_claims` (
  `task_id` bigint(20) unsigned NOT NULL,
  `project` varchar(100) NOT NULL,
  `process` varchar(36) NOT NULL,
  `holder` varchar(255) NOT NULL,
  `expires_ms` bigint(20) NOT NULL,
  `released` tinyint(1) NOT NULL,
  PRIMARY KEY (`task_id`),
  KEY `mcp_claims_by_expiry` (`project`,`expires_ms`),
  CONSTRAINT `mcp_task_claims_ibfk_1` FOREIGN KEY (`task_id`) REFERENCES `tasks` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `mcp_task_dependencies` (
  `task_id` bigint(20) unsigned NOT NULL,
  `depends_on_id` bigint(20) unsigned NOT NULL,
  PRIMARY KEY (`task_id`,`depends_on_id`),
  KEY `mcp_dependents` (`depends_on_id`,`task_id`),
  CONSTRAINT `mcp_task_dependencies_ibfk_1` FOREIGN KEY (`task_id`) REFERENCES `tasks` (`id`) ON DELETE CASCADE,
  CONSTRAINT `mcp_task_dependencies_ibfk_2` FOREIGN KEY (`depends_on_id`) REFERENCES `tasks` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_task_dependencies` (`task_id`, `depends_on_id`) VALUES (2,1),
(3,2);
CREATE TABLE `mcp_task_documents` (
  `project` varchar(100) NOT NULL,
  `doc_id` varchar(255) NOT NULL,
  `created_by` varchar(100) NOT NULL,
  `created_at` datetime(6) NOT NULL,
  `updated_at` datetime(6) NOT NULL,
  `content` mediumtext NOT NULL,
  PRIMARY KEY (`project`,`doc_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `mcp_task_documents` (`project`, `doc_id`, `created_by`, `created_at`, `updated_at`, `content`) VALUES ('default','plan-20270102-7b3fa262','mcp-tasks','2027-01-02 12:34:49.752749','2027-01-02 12:34:49.810683','# Plan: Sell gift cards\n\n## Goal\n\nSell gift cards\n\n## Requirements\n\nNo new service\n\n## Analysis\n\nCards\n\n### Concept\n\nA table of codes\n\n## Tasks\n\n- #1 Schema\n- #2 Checkout\n- #3 Refunds\n'),
('default','spec','mcp-tasks','2027-01-02 12:34:50.051317','2027-01-02 12:34:50.065806','# Cards\n\nCodes have 16 digits.');
CREATE TABLE `mcp_task_log` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `project` varchar(100) NOT NULL,
  `created_at` datetime(6) NOT NULL,
  `who` varchar(255) NOT NULL,
  `task_id` bigint(20) unsigned DEFAULT NULL,
  `summary` text NOT NULL,
  PRIMARY KEY (`id`),
  KEY `mcp_log_by_time` (`project`,`created_at`),
  KEY `mcp_log_by_task` (`task_id`,`created_at`)
) ENGINE=InnoDB AUTO_INCREMENT=32 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `mcp_task_log` (`id`, `project`, `created_at`, `who`, `task_id`, `summary`) VALUES (1,'default','2027-01-02 12:34:49.752749','user (command line on vm, pid 31747)',NULL,'Started plan plan-20270102-7b3fa262: Sell gift cards'),
(2,'default','2027-01-02 12:34:49.792026','user (command line on vm, pid 31772)',NULL,'Added an analysis to plan plan-20270102-7b3fa262: Cards'),
(3,'default','2027-01-02 12:34:49.810683','user (command line on vm, pid 31779)',1,'Created \"Schema\"'),
(4,'default','2027-01-02 12:34:49.810683','user (command line on vm, pid 31779)',2,'Created \"Checkout\"'),
(5,'default','2027-01-02 12:34:49.810683','user (command line on vm, pid 31779)',3,'Created \"Refunds\"'),
(6,'default','2027-01-02 12:34:49.810683','user (command line on vm, pid 31779)',NULL,'Split plan plan-20270102-7b3fa262 into 3 tasks'),
(7,'default','2027-01-02 12:34:49.832552','user (command line on vm, pid 31786)',4,'Created \"Choose a design\"'),
(8,'default','2027-01-02 12:34:49.851438','user (command line on vm, pid 31794)',5,'Created \"Validate the code\"'),
(9,'default','2027-01-02 12:34:49.867450','user (command line on vm, pid 31802)',6,'Created \"Doomed\"'),
(10,'default','2027-01-02 12:34:49.882168','user (command line on vm, pid 31809)',7,'Created \"Given up\"'),
(11,'default','2027-01-02 12:34:49.898202','user (command line on vm, pid 31819)',7,'Moved \"Given up\" from pending to cancelled'),
(12,'default','2027-01-02 12:34:49.915392','user (command line on vm, pid 31826)',1,'Assigned \"Schema\" to first (claude)'),
(13,'default','2027-01-02 12:34:49.933323','user (command line on vm, pid 31840)',1,'Assigned \"Schema\" to second (anthropic_api)'),
(14,'default','2027-01-02 12:34:49.951271','user (command line on vm, pid 31851)',1,'Moved \"Schema\" from pending to in_progress'),
(15,'default','2027-01-02 12:34:49.968426','user (command line on vm, pid 31859)',1,'Stored a result (partial) by second: half'),
(16,'default','2027-01-02 12:34:49.982258','user (command line on vm, pid 31866)',1,'Moved \"Schema\" from in_progress to completed: The table is there'),
(17,'default','2027-01-02 12:34:50.000492','user (command line on vm, pid 31880)',6,'Stored a result (success) by x: spent'),
(18,'default','2027-01-02 12:34:50.015583','user (command line on vm, pid 31893)',6,'Deleted \"Doomed\"; it is in backup 1'),
(19,'default','2027-01-02 12:34:50.051317','user (command line on vm, pid 31909)',NULL,'Created document \"spec\"'),
(20,'default','2027-01-02 12:34:50.065806','user (command line on vm, pid 31916)',NULL,'Edited document \"spec\"'),
(21,'default','2027-01-02 12:34:50.081957','user (command line on vm, pid 31925)',2,'Deleted \"Checkout\"; it is in backup 2'),
(22,'default','2027-01-02 12:34:50.081957','user (command line on vm, pid 31925)',3,'Deleted \"Refunds\"; it is in backup 2'),
(23,'default','2027-01-02 12:34:50.081957','user (command line on vm, pid 31925)',4,'Deleted \"Choose a design\"; it is in backup 2'),
(24,'default','2027-01-02 12:34:50.081957','user (command line on vm, pid 31925)',5,'Deleted \"Validate the code\"; it is in backup 2'),
(25,'default','2027-01-02 12:34:50.081957','user (command line on vm, pid 31925)',7,'Deleted \"Given up\"; it is in backup 2'),
(26,'default','2027-01-02 12:34:50.118921','user (command line on vm, pid 31949)',2,'Restored \"Checkout\" from backup 2'),
(27,'default','2027-01-02 12:34:50.118921','user (command line on vm, pid 31949)',3,'Restored \"Refunds\" from backup 2'),
(28,'default','2027-01-02 12:34:50.118921','user (command line on vm, pid 31949)',4,'Restored \"Choose a design\" from backup 2'),
(29,'default','2027-01-02 12:34:50.118921','user (command line on vm, pid 31949)',5,'Restored \"Validate the code\" from backup 2'),
(30,'default','2027-01-02 12:34:50.118921','user (command line on vm, pid 31949)',7,'Restored \"Given up\" from backup 2'),
(31,'default','2027-01-02 12:34:50.137090','user (command line on vm, pid 31963)',5,'Moved \"Validate the code\" from pending to in_progress');
CREATE TABLE `mcp_task_projects` (
  `project` varchar(100) NOT NULL,
  PRIMARY KEY (`project`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `mcp_task_projects` (`project`) VALUES ('default');
CREATE TABLE `mcp_task_store` (
  `id` int(11) NOT NULL,
  `origin` char(32) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_task_store` (`id`, `origin`) VALUES (1,'e6bf97fe06a811f2af6402fc00000001');
CREATE TABLE `mcp_task_versions` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint(20) NOT NULL,
  `is_applied` tinyint(1) NOT NULL,
  `tstamp` datetime DEFAULT current_timestamp(),
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=5 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_task_versions` (`id`, `version_id`, `is_applied`, `tstamp`) VALUES (1,0,1,'2027-01-02 12:34:49'),
(2,1,1,'2027-01-02 12:34:49'),
(3,2,1,'2027-01-02 12:34:49'),
(4,3,1,'2027-01-02 12:34:49');
CREATE TABLE `task_assignments` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `task_id` bigint(20) unsigned NOT NULL,
  `assignee` varchar(100) NOT NULL,
  `assignee_type` enum('human','ollama','claude','anthropic_api') NOT NULL,
  `model_name` varchar(100) DEFAULT NULL,
  `assigned_by` varchar(100) NOT NULL,
  `assigned_by_type` enum('human','ai') NOT NULL DEFAULT 'ai',
  `status` enum('pending','accepted','rejected','in_progress','completed') NOT NULL DEFAULT 'pending',
  `assigned_at` datetime(6) DEFAULT current_timestamp(6),
  `accepted_at` datetime(6) DEFAULT NULL,
  `completed_at` datetime(6) DEFAULT NULL,
  `notes` mediumtext DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `mcp_assignments_of_task` (`task_id`),
  CONSTRAINT `task_assignments_ibfk_1` FOREIGN KEY (`task_id`) REFERENCES `tasks` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci;
INSERT INTO `task_assignments` (`id`, `task_id`, `assignee`, `assignee_type`, `model_name`, `assigned_by`, `assigned_by_type`, `status`, `assigned_at`, `accepted_at`, `completed_at`, `notes`) VALUES (1,1,'first','claude',NULL,'mcp-tasks','human','rejected','2027-01-02 12:34:49.000000',NULL,NULL,NULL),
(2,1,'second','anthropic_api','m','mcp-tasks','human','completed','2027-01-02 12:34:49.000000','2027-01-02 12:34:49.000000','2027-01-02 12:34:49.000000','n');
CREATE TABLE `task_results` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `task_id` bigint(20) unsigned NOT NULL,
  `assignment_id` bigint(20) unsigned DEFAULT NULL,
  `executor` varchar(100) NOT NULL,
  `executor_type` enum('human','ollama','claude','anthropic_api') NOT NULL,
  `model_name` varchar(100) DEFAULT NULL,
  `request` mediumtext DEFAULT NULL,
  `response` mediumtext DEFAULT NULL,
  `tokens_input` int(10) unsigned DEFAULT NULL,
  `tokens_output` int(10) unsigned DEFAULT NULL,
  `cost_usd` decimal(10,6) DEFAULT NULL,
  `status` enum('success','error','partial') NOT NULL DEFAULT 'success',
  `error_message` mediumtext DEFAULT NULL,
  `duration_ms` int(10) unsigned DEFAULT NULL,
  `created_at` datetime(6) DEFAULT current_timestamp(6),
  PRIMARY KEY (`id`),
  KEY `mcp_results_of_task` (`task_id`),
  CONSTRAINT `task_results_ibfk_1` FOREIGN KEY (`task_id`) REFERENCES `tasks` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci;
INSERT INTO `task_results` (`id`, `task_id`, `assignment_id`, `executor`, `executor_type`, `model_name`, `request`, `response`, `tokens_input`, `tokens_output`, `cost_usd`, `status`, `error_message`, `duration_ms`, `created_at`) VALUES (1,1,2,'second','anthropic_api','m',NULL,'half',10,5,0.000015,'partial',NULL,NULL,'2027-01-02 12:34:49.000000'),
(2,1,2,'mcp-tasks','human',NULL,NULL,'The table is there',NULL,NULL,NULL,'success',NULL,NULL,'2027-01-02 12:34:49.000000');
CREATE TABLE `tasks` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `uuid` varchar(36) NOT NULL,
  `title` varchar(255) NOT NULL,
  `description` mediumtext DEFAULT NULL,
  `type` enum('human_task','ai_task','mixed') NOT NULL DEFAULT 'ai_task',
  `status` enum('pending','in_progress','completed','failed','cancelled') NOT NULL DEFAULT 'pending',
  `created_by` varchar(100) NOT NULL,
  `created_by_type` enum('human','ai') NOT NULL DEFAULT 'ai',
  `parent_task_id` bigint(20) unsigned DEFAULT NULL,
  `due_date` datetime DEFAULT NULL,
  `created_at` datetime(6) DEFAULT current_timestamp(6),
  `updated_at` datetime(6) DEFAULT current_timestamp(6) ON UPDATE current_timestamp(6),
  `completed_at` datetime(6) DEFAULT NULL,
  `metadata` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL CHECK (json_valid(`metadata`)),
  `project` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT 'default',
  `priority` tinyint(4) NOT NULL DEFAULT 2,
  `labels` text DEFAULT NULL,
  `notes` mediumtext DEFAULT NULL,
  `verification_criteria` mediumtext DEFAULT NULL,
  `related_files` mediumtext DEFAULT NULL,
  `doc_id` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL,
  `waits_on` bigint(20) unsigned DEFAULT NULL,
  `awaited` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`),
  UNIQUE KEY `uuid` (`uuid`),
  KEY `mcp_subtasks` (`parent_task_id`),
  KEY `mcp_newest` (`project`,`created_at`),
  KEY `mcp_queue` (`project`,`status`,`waits_on`,`priority`,`due_date`),
  KEY `mcp_awaited` (`awaited`,`project`,`status`),
  KEY `mcp_waits_on` (`waits_on`),
  CONSTRAINT `mcp_waits_on` FOREIGN KEY (`waits_on`) REFERENCES `tasks` (`id`) ON DELETE SET NULL,
  CONSTRAINT `tasks_ibfk_1` FOREIGN KEY (`parent_task_id`) REFERENCES `tasks` (`id`) ON DELETE SET NULL
) ENGINE=InnoDB AUTO_INCREMENT=8 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci;
INSERT INTO `tasks` (`id`, `uuid`, `title`, `description`, `type`, `status`, `created_by`, `created_by_type`, `parent_task_id`, `due_date`, `created_at`, `updated_at`, `completed_at`, `metadata`, `project`, `priority`, `labels`, `notes`, `verification_criteria`, `related_files`, `doc_id`, `waits_on`, `awaited`) VALUES (1,'4a31ad01-4e65-4920-ac62-eafc57323fa8','Schema','Add the table. Größe 😀','ai_task','completed','mcp-tasks','human',NULL,NULL,'2027-01-02 12:34:49.810683','2027-01-02 12:34:49.982258','2027-01-02 12:34:49.982258','{}','default',2,NULL,'line one\r\nline two','It migrates','[{\"path\":\"db/cards.sql\",\"type\":\"CREATE\",\"lineStart\":1,\"lineEnd\":9}]','plan-20270102-7b3fa262',NULL,0),
(2,'6518fee7-630b-4b6a-ab14-f486bc7666d8','Checkout','Take a code','ai_task','pending','mcp-tasks','human',NULL,NULL,'2027-01-02 12:34:49.810683','2027-01-02 12:34:49.810683',NULL,'{}','default',2,NULL,NULL,NULL,NULL,'plan-20270102-7b3fa262',NULL,1),
(3,'c950121d-f206-4f33-b51c-6c5b509bc85c','Refunds','Give it back','ai_task','pending','mcp-tasks','human',NULL,NULL,'2027-01-02 12:34:49.810683','2027-01-02 12:34:49.810683',NULL,'{}','default',2,NULL,NULL,NULL,NULL,'plan-20270102-7b3fa262',2,0),
(4,'a2d3ccdf-be85-4a12-a2d4-bb8177337a9a','Choose a design',NULL,'human_task','pending','mcp-tasks','human',NULL,'2045-07-01 10:00:00','2027-01-02 12:34:49.832552','2027-01-02 12:34:49.832552',NULL,'{}','default',0,'[\"design\",\"a, b\"]',NULL,NULL,NULL,NULL,NULL,0),
(5,'7b03172e-66de-447c-a0bd-029b11dc872c','Validate the code',NULL,'ai_task','in_progress','mcp-tasks','human',2,NULL,'2027-01-02 12:34:49.851438','2027-01-02 12:34:50.137090',NULL,'{}','default',2,NULL,NULL,NULL,NULL,NULL,NULL,0),
(7,'f5463a2f-7c50-42f2-9fc8-9315416479d1','Given up',NULL,'ai_task','cancelled','mcp-tasks','human',NULL,NULL,'2027-01-02 12:34:49.882168','2027-01-02 12:34:49.898202',NULL,'{}','default',2,NULL,NULL,NULL,NULL,NULL,NULL,0);
SET foreign_key_checks = 1, time_zone = DEFAULT;
