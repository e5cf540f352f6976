//! Turns the rows of the table into the structs `Controls` and `Grade`, their defaults, and a `Control` for each row.

/// The rows of `grade { .. }` become the fields of `Grade`, and the others those of `Controls`.
macro_rules! declare_controls {
    (
        $($(#[doc = $help:literal])+ $name:ident: $type:ty = $default:expr, $group:ident $(, $range:expr)?;)+
        grade {
            $($(#[doc = $g_help:literal])+ $g_name:ident: $g_type:ty = $g_default:expr, $g_group:ident $(, $g_range:expr)?;)+
        }
        $($(#[doc = $l_help:literal])+ $l_name:ident: $l_type:ty = $l_default:expr, $l_group:ident $(, $l_range:expr)?;)+
    ) => {
        /// The settings of a frame. Start from `Controls::default()`. Changing them rebuilds nothing.
        ///
        /// With serde they are one flat map by their names, the grade's among them. Reading gives a missing name its
        /// default, and refuses an unknown one.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct Controls {
            $($(#[doc = $help])+ #[doc = concat!("Default `", stringify!($default), "`.")] pub $name: $type,)+
            /// A grade of the result.
            pub grade: Grade,
            $($(#[doc = $l_help])+ #[doc = concat!("Default `", stringify!($l_default), "`.")] pub $l_name: $l_type,)+
        }

        /// A colour grade on display-encoded values, applied in the order of the fields. It adds to the style's own.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct Grade {
            $($(#[doc = $g_help])+ #[doc = concat!("Default `", stringify!($g_default), "`.")] pub $g_name: $g_type,)+
        }

        impl Default for Controls {
            fn default() -> Self {
                Self { $($name: $default,)+ grade: Grade::default(), $($l_name: $l_default,)+ }
            }
        }

        impl Default for Grade {
            fn default() -> Self {
                Self { $($g_name: $g_default,)+ }
            }
        }

        pub(super) static ROWS: &[super::Control] = &[
            $(declare_controls!(@row $name, [$name], $type, $group, [$($help)+] $($range)?),)+
            $(declare_controls!(@row $g_name, [grade.$g_name], $g_type, $g_group, [$($g_help)+] $($g_range)?),)+
            $(declare_controls!(@row $l_name, [$l_name], $l_type, $l_group, [$($l_help)+] $($l_range)?),)+
        ];
    };
    (@row $name:ident, [$($place:tt)+], $type:ty, $group:ident, [$($help:literal)+] $($range:expr)?) => {
        super::Control {
            name: stringify!($name),
            group: super::Group::$group,
            help: concat!($($help),+).trim_ascii(),
            kind: <$type as super::value::Field>::KIND,
            range: declare_controls!(@range $($range)?),
            read: |controls| super::value::Field::to_value(controls.$($place)+),
            write: |controls, value| super::value::Field::from_value(value).map(|new| controls.$($place)+ = new),
            unusable: |controls| super::value::Field::unusable(controls.$($place)+),
        }
    };
    (@range) => { None };
    (@range $range:expr) => { Some($range) };
}
pub(super) use declare_controls;
